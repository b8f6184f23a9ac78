import pytest

from sandbox import heat as sandbox_heat
from tests.support.accounts import new_member


@pytest.fixture(scope="session")
def heat(cloud):
    with sandbox_heat.running(cloud) as url:
        yield url


@pytest.fixture
def tenant(cloud, monkeypatch):
    return new_member(cloud, monkeypatch)


@pytest.fixture
def colleague(cloud, monkeypatch, tenant):
    return new_member(cloud, monkeypatch, beside=tenant)
