"""What a waived write costs, beside 100,000 ended waivers and 100 live ones."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks import path, seed
from benchmarks.api_calls import Api
from benchmarks.measure import Result
from sandbox.cloud import Cloud

_ENDED, _LIVE = 100_000, 100


def waived_writes(cloud: Cloud, rounds: int) -> Iterator[Result]:
    # An owner's waiver is the dearer kind: the gate must also look for an admin's lock.
    api = Api(cloud, "alice")
    project = str(api.http.get_project_id())
    own = path.Crowded(cloud, api, 4, project, project)
    port = path.locked_port(cloud, api, own.network)
    waived = {"port": port, "network": own.network, "router": own.router}
    waived["security_group"] = own.group
    seed.add_waivers(cloud, _ENDED, _LIVE - len(waived), project, list(waived.values()))
    for kind, id_ in waived.items():
        named = {"resource_type": kind, "resource_id": id_}
        api.create("port_lock_waiver", reason="benchmark", expires_in=None, **named)

    up_and_down = ("admin_state_up", False, True)
    rule = {"security_group_id": own.group, "direction": "ingress"}
    trials = {
        "waived: change a locked port": path.updating(api, "port", port, *up_and_down),
        "waived: change a network": path.updating(api, "network", own.network, "mtu", 1300, 1400),
        "waived: change a router": path.updating(api, "router", own.router, *up_and_down),
        "waived: delete a rule": path.deleting(api, "security_group_rule", **rule),
    }
    yield from path.against_stock(cloud, rounds, {what: (1.3, t) for what, t in trials.items()})
