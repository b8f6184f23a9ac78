import hypothesis
import pytest
from hypothesis import strategies as st
from neutron_lib import constants

from nova_port_lock.neutron.guards.changes import changed_attributes

MAC = "fa:16:3e:00:00:01"
FIRST, SECOND = ({"subnet_id": "s", "ip_address": f"10.0.0.{host}"} for host in (1, 2))
PORT = {
    "mac_address": MAC,
    "admin_state_up": False,
    "fixed_ips": [FIRST, SECOND],
    "security_groups": ["web", "ssh"],
    "allowed_address_pairs": [{"ip_address": "10.0.9.0/24", "mac_address": MAC}],
    "extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "1400", "ip_version": 4}],
    "binding:profile": {},
    "binding:host_id": "",
}


@pytest.mark.parametrize(
    "update",
    [
        PORT,
        {"mac_address": MAC.upper()},
        {"fixed_ips": [{"ip_address": "10.0.0.2"}, FIRST]},
        {"fixed_ips": [FIRST, {"subnet_id": "s"}]},
        {"fixed_ips": [{"subnet_id": "s"}, FIRST]},
        {"fixed_ips": [{"subnet_id": "s"}, {"subnet_id": "s"}]},
        {"security_groups": ["ssh", "web"]},
        {"allowed_address_pairs": [{"ip_address": "10.0.9.0/24"}]},
        {"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "1400"}]},
        {"extra_dhcp_opts": [{"opt_name": "absent", "opt_value": None}]},
        {"binding:profile": None, "binding:host_id": None},
        {"security_groups": constants.ATTR_NOT_SPECIFIED},
    ],
)
def test_the_same_value_in_another_form_is_no_change(update):
    assert changed_attributes(update, PORT) == set()


@pytest.mark.parametrize(
    "update",
    [
        {"mac_address": None},
        {"admin_state_up": None},
        {"fixed_ips": [FIRST]},
        {"fixed_ips": [{"subnet_id": "s"}]},
        {"fixed_ips": [FIRST, SECOND, {"subnet_id": "s"}]},
        {"fixed_ips": [FIRST, {"subnet_id": "other"}]},
        {"fixed_ips": [FIRST, {**SECOND, "subnet_id": "other"}]},
        {"fixed_ips": [FIRST, {**SECOND, "delete_subnet": True}]},
        {"security_groups": None},
        {"allowed_address_pairs": [{"ip_address": "10.0.9.0/24", "mac_address": "fa:00"}]},
        {"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": None}]},
        {"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "1400", "ip_version": 6}]},
        {"unknown_to_us": False},
    ],
)
def test_a_different_value_is_a_change(update):
    assert changed_attributes(update, PORT) == set(update)


KEYS = st.sampled_from(["ip_address", "subnet_id", "opt_name", "opt_value", "ip_version"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@hypothesis.given(st.sampled_from(["fixed_ips", "security_groups", "allowed_address_pairs"]), JSON)
def test_a_malformed_list_is_a_change_and_never_an_error(name, value):
    assert changed_attributes({name: value}, PORT) == {name}
