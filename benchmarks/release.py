"""Refusals and guarded writes, beside a Neutron with an earlier commit's code."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from benchmarks import path, seed
from benchmarks.api_calls import QUIET_NEUTRON, Api, pairs
from benchmarks.measure import Result, Samples, Trial
from sandbox import config, environment
from sandbox.cloud import Cloud

# Two processes with the same code differ by about this much.
_NOISE = 1.05
# What the history may add to a request that meets a lock.
_WITH_AN_EVENT = 1.25
# Not the default in every release.
_ENFORCING = config.merge(QUIET_NEUTRON, {"port_lock": {"path_protection": "enforce"}})


def side_by_side(cloud: Cloud, commit: str, events: int, rounds: int) -> Iterator[Result]:
    home = cloud.site.root / "baseline"
    home.mkdir()
    python = environment.with_commit(commit, environment.running_release(), home)
    # Alice has the waivers, and her colleague is refused.
    alice, carol = Api(cloud, "alice"), Api(cloud, "carol")
    project = str(alice.http.get_project_id())
    own = path.Crowded(cloud, alice, 8, project, project)
    seed.add_events(cloud, events, project)
    port = path.locked_port(cloud, alice, own.network)
    rule = alice.create("security_group_rule", security_group_id=own.group, direction="ingress")
    for kind, id_ in (("port", port), ("network", own.network)):
        named = {"resource_type": kind, "resource_id": id_}
        alice.create("port_lock_waiver", reason="benchmark", expires_in=None, **named)

    def refused(method: str, route: str, body: object = None) -> Callable[[str], Trial]:
        return lambda url: carol.expecting(409, method, f"{url}/v2.0/{route}", json=body)

    def change(kind: str, id_: str, *values: bool) -> Callable[[str], Trial]:
        return path.updating(alice, kind, id_, "admin_state_up", *values or (False, True))

    disable = {"router": {"admin_state_up": False}}
    requests = {
        "refuse a port's change": refused("PUT", f"ports/{port}", {"port": {"fixed_ips": []}}),
        "refuse a router's change": refused("PUT", f"routers/{own.router}", disable),
        "refuse a rule's delete": refused("DELETE", f"security-group-rules/{rule}"),
        "change an unlocked port": change("port", alice.create("port", network_id=own.network)),
        "change a router that no lock holds": change("router", alice.create("router")),
        "resend a held router": change("router", own.router, True),
        "waived: change a locked port": change("port", port),
        "waived: change a network": change("network", own.network),
    }
    samples = {what: Samples(warm_up=2) for what in requests}
    for urls in pairs(cloud, "neutron", QUIET_NEUTRON, _ENFORCING, python):
        for what, trial in requests.items():
            samples[what].take({side: trial(url) for side, url in urls.items()}, rounds)
    for what, times in samples.items():
        limit = _WITH_AN_EVENT if what.startswith(("refuse", "waived")) else _NOISE
        yield times.result(f"{what}, against {commit}", "ours", "baseline", limit)
