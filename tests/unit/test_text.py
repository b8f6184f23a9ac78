import unicodedata

import hypothesis
from hypothesis import strategies as st

from nova_port_lock.text import printable


def test_active_characters_are_escaped_and_all_other_text_is_kept():
    assert printable("a\nb\x1b[0m\u202e\x9b") == r"a\nb\x1b[0m\u202e\x9b"
    assert printable("給与 %s <b> 👩\u200d💻") == "給与 %s <b> 👩\u200d💻"


@hypothesis.given(st.text(st.characters(exclude_categories=())))
def test_the_result_is_one_line_of_valid_text(text):
    result = printable(text).encode().decode()

    assert len(result.splitlines()) <= 1
    assert not any(unicodedata.category(character) == "Cc" for character in result)
