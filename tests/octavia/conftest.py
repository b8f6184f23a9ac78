import contextlib
import dataclasses

import pytest

from nova_port_lock import api
from sandbox import cloud as sandbox
from sandbox import seed
from tests.octavia.balancer import Balancer, everything
from tests.support.user import User
from tests.support.waiting import eventually
from tests.support.waivers import records

# As Kolla makes Octavia's account, and as OpenStack-Ansible does.
ACCOUNTS = {"admin": ["admin"], "admin+service": ["admin", "service"]}


@pytest.fixture(scope="session")
def cloud(request, profile):
    if profile != "octavia":
        pytest.exit(
            "The tests in tests/octavia need --profile octavia.", pytest.ExitCode.USAGE_ERROR
        )
    strictest = {"neutron": {"port_lock": {"in_use_protection": "enforce"}}}
    with sandbox.running(profile, strictest) as running:
        yield running
        running.keep_files = bool(request.session.testsfailed)


@pytest.fixture(scope="session", params=ACCOUNTS)
def roles(request, cloud):
    wanted = ACCOUNTS[request.param]

    def held():
        session = User(cloud, "octavia").session
        return sorted({"admin", "service"} & set(session.auth.get_access(session).role_names))

    if held() != wanted:
        # For a new token: the other services remember the roles of its old one.
        with cloud.stopped(*cloud.names("octavia")):
            seed.set_roles(cloud.site, "octavia", wanted)
    assert held() == wanted
    return wanted


@dataclasses.dataclass
class Estate:
    # Behind the router, with no server.
    front: str
    router: str
    # By network: a locked server's address, as Octavia takes a member.
    members: dict[str, dict]


@pytest.fixture(scope="session")
def estate(alice):
    front, router = alice.routed_network()
    networks = [alice.network(), alice.network()]
    server = alice.boot([{"uuid": network} for network in networks])
    alice.lock(server, "payroll run")
    members = {}
    for port in alice.ports(device_id=server.id):
        (fixed,) = port["fixed_ips"]
        where = {"subnet_id": fixed["subnet_id"], "address": fixed["ip_address"]}
        members[port["network_id"]] = {**where, "protocol_port": 80}
    return Estate(front, router, members)


@pytest.fixture(scope="session")
def balancers(roles, estate, alice, admin):
    """One for each test, built side by side."""
    (near, member), (_, far_member) = estate.members.items()
    made = {
        "beside its members": Balancer(alice, admin, [member, far_member], vip_network_id=near),
        "behind a router": Balancer(alice, admin, [member], vip_network_id=estate.front),
        "to be locked": Balancer(alice, admin, [member], vip_network_id=estate.front),
        "bare": Balancer(alice, admin, vip_network_id=estate.front),
    }
    assert [each.settle() for each in made.values()] == ["ACTIVE"] * len(made)
    return made


@pytest.fixture
def refusals(balancers, neutron):
    """The types of those since the test began."""
    log = neutron.log()
    return lambda: {each["type"] for each in records(log, api.REFUSAL_LINE)}


@pytest.fixture
def gone_after(admin):
    """After this block, nothing of the load balancer is left but `kept`, and nothing new."""

    @contextlib.contextmanager
    def check(balancer, kept=()):
        expected = (everything(admin) - balancer.parts()) | set(kept)
        yield
        # An amphora may outlast its load balancer for a moment.
        with contextlib.suppress(AssertionError):
            eventually(lambda: everything(admin) == expected, timeout=60)
        assert everything(admin) == expected

    return check
