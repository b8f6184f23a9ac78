import json

import pytest

from sandbox import cloud as sandbox
from sandbox import config
from tests.faults.lab import AT_ONCE, Lab
from tests.support import configs

_POLICY = {
    "compute:servers:resize:cross_cell": "role:admin",
    # So that the owner can boot on a named host.
    "compute:servers:create:requested_destination": "@",
}


def pytest_addoption(parser):
    parser.addoption(
        "--every-fault",
        action="store_true",
        help="give every request every fault, locked and unlocked; takes hours",
    )


@pytest.fixture(scope="session")
def nova_config(tmp_path_factory):
    policy = tmp_path_factory.mktemp("nova") / "policy.yaml"
    policy.write_text(json.dumps(_POLICY))
    # A migration that waits in the queue would look like one that is stuck.
    at_once = {"max_concurrent_live_migrations": AT_ONCE}
    options = {"DEFAULT": at_once, "oslo_policy": {"policy_file": policy}}
    return config.merge(configs.NO_HEALING, options)


@pytest.fixture(scope="session")
def lab(request, profile, nova_config):
    """Starts with a stock Nova."""
    overrides = {"nova": config.merge(nova_config, config.STOCK_NOVA), "neutron": configs.NO_EVENTS}
    with sandbox.running(profile, overrides) as cloud:
        yield Lab(cloud)
        cloud.keep_files = bool(request.session.testsfailed)
