"""The manual's figures are those of the cases that the other tests measure."""

import pytest

from sandbox import CHECKOUT
from tests.packets.left_open import LEFT_OPEN
from tests.packets.mistakes import ON_THE_PATH, ON_THE_PORT

pytestmark = pytest.mark.brief


def rows():
    groups = {"On the port": ON_THE_PORT, "On the path": ON_THE_PATH, "Left open": LEFT_OPEN}
    for title, cases in groups.items():
        cutting = [case for case in cases if case.stopped]
        by_owner = [case for case in cutting if case.by == "owner"]
        locked = cutting if cases is LEFT_OPEN else []
        yield f"| {title} | {len(cases)} | {len(cutting)} | {len(by_owner)} | {len(locked)} |"


def test_the_manual_counts_the_cases():
    page = (CHECKOUT / "docs" / "developer" / "packets.md").read_text()

    assert "\n".join(["|---|---|---|---|---|", *rows(), ""]) in page
