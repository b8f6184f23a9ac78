import pytest
from keystoneauth1 import loading
from oslo_config import cfg
from oslo_context.context import RequestContext

from nova_port_lock.neutron.gate import callers

CALLER = {
    "project_id": "c0ffee",
    "project_name": "service",
    "project_domain_id": "default",
    "project_domain_name": "Default",
}


def config(section="keystone_authtoken", **account):
    """As keystonemiddleware leaves it."""
    conf = cfg.ConfigOpts()
    loading.register_auth_conf_options(conf, "keystone_authtoken")
    conf.register_opts(loading.get_auth_plugin_conf_options("password"), section)
    if section != "keystone_authtoken":
        conf.set_override("auth_section", section, "keystone_authtoken")
    for name, value in account.items():
        conf.set_override(name, value, section)
    return conf


@pytest.mark.parametrize("section", ["keystone_authtoken", "elsewhere"])
@pytest.mark.parametrize(
    ("account", "expected"),
    [
        ({"project_id": "c0ffee"}, True),
        ({"project_name": "service", "project_domain_id": "default"}, True),
        ({"project_name": "Service", "project_domain_name": "default"}, True),
        ({"project_name": "service", "default_domain_id": "default"}, True),
        ({"project_name": "service", "default_domain_name": "Default"}, True),
        ({**CALLER, "project_id": "other"}, False),
        ({**CALLER, "project_id": None, "project_domain_id": "other"}, False),
        ({"project_name": "other", "project_domain_id": "default"}, False),
        ({"project_name": "service", "project_domain_name": "other"}, False),
        ({"project_name": "service"}, False),
    ],
)
def test_the_service_project_is_known_however_the_account_names_it(section, account, expected):
    assert (
        callers.is_in_service_project(RequestContext(**CALLER), config(section, **account))
        is expected
    )


def test_without_an_account_or_a_project_nobody_is_in_the_service_project():
    assert not callers.is_in_service_project(RequestContext(**CALLER), cfg.ConfigOpts())
    assert not callers.is_in_service_project(RequestContext(), config())
