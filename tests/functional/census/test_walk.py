"""Random requests over the census's routes, judged by the databases and not by our own links.

To walk further or elsewhere, set WALK_STEPS=2000 WALK_SEED=7 in the environment.
"""

import pytest

from tests.functional.census import wiring
from tests.functional.census.walk import SEED, STEPS, Walk
from tests.packets.support.calls import action, delete, update

pytestmark = pytest.mark.ovn


def test_no_refusal_is_needless_or_changes_a_row_and_nothing_else_cuts_the_server_off(estate):
    walk = Walk(estate, SEED)

    walk.run(STEPS)

    print(dict(walk.outcomes))
    assert not walk.findings, "\n".join(walk.findings)
    assert min(walk.outcomes["refused"], walk.outcomes["passed"]) > STEPS / 20


@pytest.mark.parametrize(
    "call",
    [
        update("/ports/{pod}", admin_state_up=False),
        update("/subnets/{back_v4}", dns_nameservers=[]),
        delete("/security-group-rules/{ssh}"),
        delete("/security-group-rules/{from_group}"),
        action("/address-groups/{office}/remove_addresses", addresses=["192.0.2.0/25"]),
        update("/floatingips/{vip_ip}", port_id=None),
        update("/floatingips/{web_ip}", port_id="{web}", qos_policy_id=None),
        delete("/floatingips/{forwarder}/port_forwardings/{forwarding}"),
        update("/ports/{inner_port}", admin_state_up=False),
        update("/routers/{border}", external_gateway_info={}),
        update("/fwaas/firewall_groups/{spare_firewall}", ports=["{inner_port}"]),
        update("/fwaas/firewall_rules/{let_in}", enabled=False),
    ],
    ids=lambda call: f"{call.method} {call.path}",
)
def test_the_oracle_sees_each_kind_of_cut(estate, call):
    ports = [estate.id("web"), estate.id("db")]
    estate.databases.empty("port_locks")

    estate.make(estate.admin, [call])

    assert wiring.lost(estate.built.northbound, estate.databases.read().northbound, ports)
