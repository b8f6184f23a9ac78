import hypothesis
import pytest

from sandbox.site import PROFILES

pytest.register_assert_rewrite("tests.functional.support")

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--profile",
        choices=PROFILES,
        default="embedded",
        help="the sandbox profile that the functional tests run on",
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--profile") == "embedded":
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]

    def configuration(item):
        marker = item.get_closest_marker("cloud")
        overrides = marker.kwargs if marker else {}
        return str(overrides.get("nova", "")), str(overrides.get("neutron", ""))

    # Tests that need the same configuration run together, since a change means a restart.
    items.sort(key=configuration)
