"""A long reason stays readable, and keeps the buttons on the screen."""

import pytest

from tests.dashboard import pages
from tests.support.waivers import lock_address, waive

LONG = "see https://tickets.example.org/" + "a1b2c3d4" * 25
# The contrast of an element's text with the first opaque background behind it, as WCAG defines it.
CONTRAST = """element => {
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
    const light = ([r, g, b]) =>
        0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    let behind = element;
    while (channels(getComputedStyle(behind).backgroundColor)[3] === 0)
        behind = behind.parentElement;
    const both = [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor]
        .map(colour => light(channels(colour)));
    return Math.max(...both) / Math.min(...both);
}"""


@pytest.fixture
def wordy(payroll, alice):
    """Gives each kind of lock the long reason. Returns the id of a waiver that has it too."""
    alice.unlock(payroll.server)
    alice.lock(payroll.server, LONG)
    for kind, id_ in (
        ("port", payroll.port),
        ("floatingip", payroll.floating_ip),
        ("router", payroll.router),
    ):
        lock_address(alice, kind, id_, reason=LONG)
    return waive(alice, "router", payroll.router, reason=LONG)["id"]


def test_a_long_reason_wraps_and_can_be_read(as_, payroll, wordy):
    alice = as_("alice")
    for page, row in (
        (pages.ports_tab(payroll.network), payroll.port),
        (pages.instance(payroll.server, tab="interfaces"), payroll.port),
        ("/project/floating_ips/", payroll.floating_ip),
        ("/project/routers/", payroll.router),
        (pages.lock_tab(payroll.server), wordy),
    ):
        box = alice.open(page).row(row).locator(".actions_column").bounding_box()
        assert box["x"] + box["width"] <= alice.page.viewport_size["width"], page
        reason = alice.page.get_by_text(LONG).locator("visible=true").first
        assert reason.evaluate(CONTRAST) >= 4.5, page


def test_the_tab_fits_a_phone(as_, payroll, wordy):
    alice = as_("alice").open(pages.lock_tab(payroll.server))
    usual = alice.page.viewport_size
    alice.page.set_viewport_size({"width": 390, "height": 844})
    try:
        assert alice.page.evaluate("document.documentElement.scrollWidth") <= 390
    finally:
        alice.page.set_viewport_size(usual)
