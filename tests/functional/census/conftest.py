import pytest

from tests.functional.census.estate import Estate, neutron_config


@pytest.fixture(autouse=True)
def configured():
    """The estate configures the cloud itself, and the lists of routes need none."""


@pytest.fixture(scope="package")
def _estate(cloud):
    cloud.start(*cloud.names("backend"))
    cloud.configure(neutron=neutron_config(cloud.site), nova={})
    made = Estate(cloud)
    try:
        made.build()
        yield made
    finally:
        made.close()


@pytest.fixture
def estate(_estate):
    _estate.disagreements.clear()
    yield _estate
    _estate.databases.restore(_estate.built)
    assert not _estate.disagreements, "\n".join(_estate.disagreements)
