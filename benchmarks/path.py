"""What holding the path adds to a write, beside 10,000 locked ports."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from benchmarks import seed
from benchmarks.api_calls import QUIET_NEUTRON, QUIET_STOCK_NEUTRON, Api, pairs
from benchmarks.measure import Result, Samples, Trial
from sandbox.cloud import Cloud

_LOCKED = 10_000
# No index has both a port's network and its project, so this case reads one of the two crowds.
_WORST = "the same, if its owner has as many locked ports elsewhere"


class Routed:
    """A network of `owner`'s, with the subnet 10.NUMBER.0.0/16 and a router."""

    def __init__(self, api: Api, number: int, owner: str) -> None:
        self.network = api.create("network", project_id=owner)
        self.subnet = api.create(
            "subnet",
            network_id=self.network,
            project_id=owner,
            cidr=f"10.{number}.0.0/16",
            ip_version=4,
            # Clear of the seeded addresses, which Neutron's allocator doesn't know of.
            allocation_pools=[{"start": f"10.{number}.200.1", "end": f"10.{number}.250.1"}],
        )
        self.router = api.create("router", project_id=owner)
        api.http.put(
            f"{api.neutron}/routers/{self.router}/add_router_interface",
            json={"subnet_id": self.subnet},
        )


class Crowded(Routed):
    """The same with a security group, both of which have `tenant`'s locked ports."""

    def __init__(
        self, cloud: Cloud, api: Api, number: int, owner: str, tenant: str, count: int = _LOCKED
    ) -> None:
        super().__init__(api, number, owner)
        self.group = api.create("security_group", name="crowd", project_id=owner)
        seed.lock_ports_on(cloud, count, number, tenant, self.network, self.subnet, self.group)


def locked_port(cloud: Cloud, api: Api, network: str) -> str:
    """A whole one, unlike those that SQL has made."""
    port, service = api.create("port", network_id=network), Api(cloud, "octavia")
    server = {"device_id": str(uuid.uuid4())}
    attached = {"port": {**server, "device_owner": "compute:nova"}}
    service.http.put(f"{service.neutron}/ports/{port}", json=attached)
    service.create("port_lock", project_id=api.http.get_project_id(), **server)
    return port


def updating(api: Api, kind: str, id_: str, name: str, *values: Any) -> Callable[[str], Trial]:
    """For a Neutron's URL, the trial that sets an attribute to each value in turn."""
    bodies = itertools.cycle([{kind: {name: value}} for value in values])
    return lambda url: lambda: lambda: api.http.put(f"{url}/v2.0/{kind}s/{id_}", json=next(bodies))


def deleting(api: Api, kind: str, **fields: Any) -> Callable[[str], Trial]:
    def trial(url: str) -> Callable[[], object]:
        doomed = f"{url}/v2.0/{kind.replace('_', '-')}s/{api.create(kind, **fields)}"
        return lambda: api.http.delete(doomed)

    return lambda url: lambda: trial(url)


def against_stock(
    cloud: Cloud, rounds: int, writes: Mapping[str, tuple[float | None, Callable[[str], Trial]]]
) -> Iterator[Result]:
    """`writes` has each one's target, and its trial."""
    samples = {what: Samples() for what in writes}
    for urls in pairs(cloud, "neutron", QUIET_NEUTRON, QUIET_STOCK_NEUTRON):
        for what, (_, trial) in writes.items():
            samples[what].take({side: trial(url) for side, url in urls.items()}, rounds)
    for what, (limit, _) in writes.items():
        yield samples[what].result(what, "ours", "baseline", limit)


def guarded_writes(cloud: Cloud, rounds: int) -> Iterator[Result]:
    api = Api(cloud)
    mine = str(api.http.get_project_id())
    own, provider = Crowded(cloud, api, 5, mine, mine), Crowded(cloud, api, 6, "operator", "a")
    both_large = Crowded(cloud, api, 9, mine, "b")
    free = api.network("10.7.0.0/24")
    for path in (f"subnets/{own.subnet}", f"security-groups/{own.group}"):
        api.http.put(f"{api.neutron}/{path}/tags/lock-exempt")

    def set_mtu(network: str) -> Callable[[str], Trial]:
        return updating(api, "network", network, "mtu", 1300, 1400)

    def resend(kind: str, id_: str) -> Callable[[str], Trial]:
        return updating(api, kind, id_, "admin_state_up", True)

    dns = ("dns_nameservers", ["192.0.2.1"], ["192.0.2.2"])
    rule = {"security_group_id": own.group, "direction": "ingress"}
    up_and_down = ("admin_state_up", True, False)
    writes = {
        "change a network that no lock holds": (1.1, set_mtu(free)),
        "change a router that no lock holds": (
            1.1,
            updating(api, "router", api.create("router"), *up_and_down),
        ),
        "change a provider network": (1.1, set_mtu(provider.network)),
        _WORST: (None, set_mtu(both_large.network)),
        "delete a spare port on a held network": (
            1.1,
            deleting(api, "port", network_id=own.network),
        ),
        "resend a held router": (1.3, resend("router", own.router)),
        "resend a held network": (1.3, resend("network", own.network)),
        "change a tagged subnet": (1.3, updating(api, "subnet", own.subnet, *dns)),
        "delete a tagged group's rule": (1.3, deleting(api, "security_group_rule", **rule)),
    }
    yield from against_stock(cloud, rounds, writes)
