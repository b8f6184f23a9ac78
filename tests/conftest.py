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


@pytest.fixture(scope="session")
def profile(request):
    return request.config.getoption("--profile")


def pytest_collection_modifyitems(config, items):
    profile = config.getoption("--profile")

    def fits(item):
        for only in ("galera", "ovn"):
            if item.get_closest_marker(only):
                return profile == only
        # Tests marked `full` use all three computes, and both cells.
        return profile in ("full", "ovn") or not item.get_closest_marker("full")

    config.hook.pytest_deselected(items=[item for item in items if not fits(item)])
    items[:] = filter(fits, items)

    def configuration(item):
        marker = item.get_closest_marker("cloud")
        overrides = marker.kwargs if marker else {}
        return str(overrides.get("nova", "")), str(overrides.get("neutron", ""))

    # Tests that need the same configuration run together, since a change means a restart.
    items.sort(key=configuration)
