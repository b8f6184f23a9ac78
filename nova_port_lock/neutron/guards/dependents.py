"""Count the other projects' locked servers that a request would hit, though they hold nothing."""

from __future__ import annotations

import dataclasses

from nova_port_lock.neutron.db import owners
from nova_port_lock.neutron.guards import path, resources
from nova_port_lock.neutron.guards.declaration import Guard
from nova_port_lock.neutron.guards.findings import Holder, Holders, KnownHolders
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request


def _servers(
    request: Request, links: tuple[Link, ...], id_: str, owner: str, which: object = None
) -> dict[str, str]:
    return request.once(path.servers_behind, links, {id_}, None, False, which, owner)


@dataclasses.dataclass(frozen=True)
class _AsIfHeld(Request):
    """Shows a guard those servers as holders, so that it says whether the request harms them."""

    owner: str = ""
    by_admin: bool = False

    def holders(self, links: tuple[Link, ...], id_: object, which: object = None) -> Holders | None:
        if links[0].type == "port" and not self.by_admin:
            # A body can name anyone's port, and only its owner may learn what depends on it.
            port = self.once(owners.find, "port", str(id_))
            if port is None or port.project_id != self.owner:
                return None
        if which is None:
            links += resources.BY_TYPE[links[0].type].depended_on
        servers = _servers(self, links, str(id_), self.owner, which)
        return KnownHolders(*(Holder(servers[each], each) for each in servers)) if servers else None


def of_change(request: Request, guard: Guard, owner: str, by_admin: bool) -> int:
    as_if = _AsIfHeld(**vars(request), owner=owner, by_admin=by_admin)
    return len({server for finding in guard(as_if) for server in finding.holders.servers(())})


def of_delete(request: Request, type_: str, id_: str, owner: str) -> int:
    links = resources.BY_TYPE[type_].links if type_ in resources.BY_TYPE else ()
    return len(_servers(request, links, id_, owner)) if links else 0
