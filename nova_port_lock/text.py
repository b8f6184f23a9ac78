"""Keep a user's text from acting on a log or a terminal."""

import re

# Control characters, line separators, direction overrides and lone surrogates.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with each active character as its backslash escape."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
