"""The manual's tables are the cases that the other tests measure."""

import pytest

from nova_port_lock import api
from sandbox import CHECKOUT
from tests.packets.left_open import LEFT_OPEN, NEUTRON_REFUSES
from tests.packets.mistakes import ON_THE_PATH, ON_THE_PORT

pytestmark = pytest.mark.brief


def row(case, *more):
    cells = [case.title, case.by, ", ".join(sorted(case.stopped)) or "none", *more]
    return f"| {' | '.join(cells)} |"


def test_the_manual_has_a_row_for_each_case_and_no_other():
    expected = [row(case, f"409 `{api.PATH_LOCKED}`") for case in ON_THE_PATH]
    expected += [row(case, f"409 `{api.PORT_LOCKED}`") for case in ON_THE_PORT]
    expected += [row(case) for case in LEFT_OPEN]
    lines = (CHECKOUT / "docs" / "packets.md").read_text().splitlines()

    assert [line for line in lines if "| owner |" in line or "| admin |" in line] == expected
    assert {f"- {case.title}" for case in NEUTRON_REFUSES} <= set(lines)
