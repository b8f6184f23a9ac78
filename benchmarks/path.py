"""What path_protection = enforce adds to a write, beside 10,000 locked ports."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks import seed
from benchmarks.api_calls import QUIET_NEUTRON, QUIET_STOCK_NEUTRON, Api, pairs
from benchmarks.measure import Result, Samples, Trial
from sandbox import config
from sandbox.cloud import Cloud

_LOCKED = 10_000
# No index has both a port's network and its project, so this case reads one of the two crowds.
_WORST = "the same, if its owner has as many locked ports elsewhere"
_ENFORCING = config.merge(QUIET_NEUTRON, {"port_lock": {"path_protection": "enforce"}})


class _Crowded:
    """A routed network of `owner`'s and a security group, each with `tenant`'s locked ports."""

    def __init__(self, cloud: Cloud, api: Api, number: int, owner: str, tenant: str) -> None:
        self.network = api.create("network", project_id=owner)
        self.subnet = api.create(
            "subnet",
            network_id=self.network,
            cidr=f"10.{number}.0.0/16",
            ip_version=4,
            # Clear of the seeded addresses, which Neutron's allocator doesn't know of.
            allocation_pools=[{"start": f"10.{number}.200.1", "end": f"10.{number}.250.1"}],
        )
        self.group, self.router = api.create("security_group", name="crowd"), api.create("router")
        api.http.put(
            f"{api.neutron}/routers/{self.router}/add_router_interface",
            json={"subnet_id": self.subnet},
        )
        seed.lock_ports_on(cloud, _LOCKED, number, tenant, self.network, self.subnet, self.group)


def guarded_writes(cloud: Cloud, rounds: int) -> Iterator[Result]:
    api = Api(cloud)
    mine = str(api.http.get_project_id())
    own, provider = _Crowded(cloud, api, 5, mine, mine), _Crowded(cloud, api, 6, "operator", "a")
    both_large = _Crowded(cloud, api, 9, mine, "b")
    free = api.network("10.7.0.0/24")
    for path in (f"subnets/{own.subnet}", f"security-groups/{own.group}"):
        api.http.put(f"{api.neutron}/{path}/tags/lock-exempt")

    def updating(kind: str, id_: str, name: str, *values: Any) -> Callable[[str], Trial]:
        bodies = itertools.cycle([{kind: {name: value}} for value in values])
        return lambda url: (
            lambda: lambda: api.http.put(f"{url}/v2.0/{kind}s/{id_}", json=next(bodies))
        )

    def deleting(kind: str, **fields: Any) -> Callable[[str], Trial]:
        def trial(url: str) -> Callable[[], object]:
            doomed = f"{url}/v2.0/{kind.replace('_', '-')}s/{api.create(kind, **fields)}"
            return lambda: api.http.delete(doomed)

        return lambda url: lambda: trial(url)

    dns = ("dns_nameservers", ["192.0.2.1"], ["192.0.2.2"])
    requests = {
        "change a network that no lock holds": updating("network", free, "mtu", 1300, 1400),
        "change a provider network": updating("network", provider.network, "mtu", 1300, 1400),
        _WORST: updating("network", both_large.network, "mtu", 1300, 1400),
        "change a tagged subnet": updating("subnet", own.subnet, *dns),
        "resend a held router": updating("router", own.router, "admin_state_up", True),
        "delete a tagged group's rule": deleting(
            "security_group_rule", security_group_id=own.group, direction="ingress"
        ),
        "delete a spare port on a held network": deleting("port", network_id=own.network),
    }
    samples = {what: Samples() for what in requests}
    for urls in pairs(cloud, "neutron", _ENFORCING, QUIET_STOCK_NEUTRON):
        for what, trial in requests.items():
            samples[what].take({side: trial(url) for side, url in urls.items()}, rounds)
    for what in requests:
        yield samples[what].result(what, "ours", "stock", None if what == _WORST else 1.1)
