"""Read, lock and unlock Nova's servers."""

from __future__ import annotations

from typing import Any, NamedTuple

from openstack import exceptions as sdk_errors

from nova_port_lock.dashboard import clients
from nova_port_lock.text import printable


class Server(NamedTuple):
    name: str
    project_id: str
    status: str
    locked: bool
    reason: str


def get(request: Any, server_id: str) -> Server | None:
    """None if there is no such server."""
    try:
        found = clients.answer(clients.compute(request).get(f"/servers/{server_id}"))["server"]
    except sdk_errors.NotFoundException:
        return None
    name, reason = printable(found["name"]), found["locked_reason"] or ""
    return Server(name, found["tenant_id"], found["status"], found["locked"], reason)


def names_of_locked(request: Any, projects: set[str]) -> dict[str, str]:
    """The names of at least these projects' locked servers, by id."""
    query: dict[str, object] = {"locked": True}
    if projects != {request.user.project_id}:
        query["all_tenants"] = True
        if len(projects) == 1:
            (query["tenant_id"],) = projects
    nova, names = clients.compute(request), {}
    while True:
        page = clients.answer(nova.get("/servers", params=query))
        names.update({each["id"]: printable(each["name"]) for each in page["servers"]})
        if not page.get("servers_links"):
            return names
        query["marker"] = page["servers"][-1]["id"]


def lock(request: Any, server_id: str, reason: str) -> None:
    _act(request, server_id, {"lock": {"locked_reason": reason} if reason else None})


def unlock(request: Any, server_id: str) -> None:
    _act(request, server_id, {"unlock": None})


def _act(request: Any, server_id: str, action: dict[str, Any]) -> None:
    clients.answer(clients.compute(request).post(f"/servers/{server_id}/action", json=action))
