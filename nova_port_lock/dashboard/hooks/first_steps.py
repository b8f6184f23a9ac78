"""Keep an action of several requests from being refused halfway.

Neutron has no dry run. So the request that is hardest to get past the locks goes first: if Neutron
refuses it, nothing has changed, and if it passes, so will the others.
"""

from __future__ import annotations

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Iterator

from django.http import HttpRequest
from django.utils.translation import gettext as _
from horizon import messages
from openstack import exceptions as sdk_errors

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import advice, clients, locks, resources, waivers
from nova_port_lock.dashboard.hooks import refusals
from nova_port_lock.patching import Call

LOG = logging.getLogger(__name__)

# A write that Horizon itself would wait for without end may take longer than a page's read.
_WRITE_TIMEOUT = 60
_ASK_ADMIN = [{"type": "ask_admin"}]


@contextlib.contextmanager
def _or_stop(request: HttpRequest, text: str) -> Iterator[None]:
    """Where we can't tell what a lock would refuse, the action doesn't start."""
    try:
        yield
    except clients.ERRORS as error:
        LOG.warning("Stopped an action at its first step: %s", error)
        messages.error(request, text % clients.cause(error))
        raise refusals.RefusalShown(str(error)) from error


def _put(
    request: HttpRequest, url: str, body: object, widen: Callable[[sdk.Refusal], sdk.Refusal]
) -> None:
    """`widen` makes the refusal of this one request speak for the whole action."""
    try:
        response = clients.network(request).put(url, json=body, timeout=_WRITE_TIMEOUT)
        sdk_errors.raise_from_response(response)
    except clients.ERRORS as error:
        if refusal := sdk.refusal_of(error):
            refusals.refuse(request, widen(refusal))
        raise


def _keep_locked_addresses(request: HttpRequest, router_id: str, port_ids: list[str]) -> None:
    """Nothing passes an address lock, so there is no need to ask Neutron."""
    for lock in locks.of_addresses(request, [router_id, *port_ids])[:1]:
        stuck = lock.locked_by == "admin" and not request.user.is_superuser
        unlock = [{"type": "delete_address_lock", "address_lock": lock.id}]
        refusal = sdk.Refusal(
            api.ADDRESS_LOCKED,
            f"Router {router_id} is kept by address lock {lock.id}.",
            holder="address_lock",
            address_lock=lock.id,
            locked_by=lock.locked_by,
            reason=lock.reason,
            resource_type="router",
            resource=router_id,
            ways_out=_ASK_ADMIN if stuck else unlock,
        )
        refusals.refuse(request, refusal)


def _remove_a_held_interface(request: HttpRequest, router_id: str, interfaces: set[str]) -> None:
    network = clients.network(request)
    holders = list(sdk.PortLock.list(network, router_id=router_id))
    live = waivers.live(request, holders[0].project_id) if holders else []
    # Any other pass is the same for all of a router's locks, except that it may miss an admin's.
    left = [h for h in holders if h.id not in waivers.waived_ids(request, live, h, "interfaces")]
    if not left:
        return
    hardest = min(left, key=lambda lock: lock.locked_by != "admin")

    def widen(refusal: sdk.Refusal) -> sdk.Refusal:
        ways = [way for way in refusal.ways_out if way["type"] != "unlock" or len(left) == 1]
        count = min(len(left), advice.MANY)
        return dataclasses.replace(refusal, attributes=(), locks=count, ways_out=ways or _ASK_ADMIN)

    for port_id in [each.id for each in hardest.path(network) if each.id in interfaces][:1]:
        url = f"/routers/{router_id}/remove_router_interface"
        _put(request, url, {"port_id": port_id}, widen)


def delete_router(call: Call) -> object:
    """Horizon removes the router's interfaces one by one, and then deletes it."""
    request, router_id = call["request"], call["obj_id"]
    if clients.may_have_locks(request):
        with _or_stop(request, _("Unable to delete the router: %s")):
            ports = resources.listed(request, "port", device_id=router_id)
            _keep_locked_addresses(request, router_id, [port["id"] for port in ports])
            removed = {p["id"] for p in ports if p["device_owner"] == "network:router_interface"}
            _remove_a_held_interface(request, router_id, removed)
    return call.proceed()


def _regroup_a_port(
    request: HttpRequest, lock: sdk.PortLock, ports: list[resources.Fields], wanted: set[str]
) -> None:
    changing = [port["id"] for port in ports if set(port["security_groups"]) != wanted]
    live = waivers.live(request, lock.project_id)
    waived = waivers.waived_ids(request, live, lock, "security_groups")

    def widen(refusal: sdk.Refusal) -> sdk.Refusal:
        every_port = {"resource_type": "server", "resource_id": lock.id} if changing[1:] else {}
        ways = [{**w, **every_port} if w["type"] == "waiver" else w for w in refusal.ways_out]
        return dataclasses.replace(refusal, ways_out=ways)

    hardest = min(changing, key=lambda port_id: port_id in waived)
    body = {"port": {"security_groups": sorted(wanted)}}
    _put(request, f"/ports/{hardest}", body, widen)


def edit_instance(call: Call) -> object:
    """Horizon saves the name, and then gives each port the groups of all."""
    workflow = call["self"]
    request, server_id = workflow.request, workflow.context["instance_id"]
    step = workflow.get_step("update_security_groups")
    if step is None or not clients.may_have_locks(request):
        return call.proceed()
    wanted = set(workflow.context.get("wanted_groups") or ())
    try:
        with _or_stop(request, _("Unable to change the instance: %s")):
            for lock in locks.of_servers(request, [server_id]).values():
                ports = resources.listed(request, "port", device_id=server_id)
                if wanted == {group for port in ports for group in port["security_groups"]}:
                    # The user left the groups alone, so each port keeps its own.
                    workflow.steps.remove(step)
                elif ports:
                    _regroup_a_port(request, lock, ports, wanted)
    except refusals.RefusalShown:
        return False
    return call.proceed()


def _subports(trunk: resources.Fields) -> set[frozenset[object]]:
    return {frozenset(subport.items()) for subport in trunk.get("sub_ports", ())}


def edit_trunk(call: Call) -> object:
    """Horizon saves the name and the description, which no lock refuses, before the subports."""
    old, new = call["old_trunk"], call["new_trunk"]
    unrenamed = {**new, "name": old["name"], "description": old["description"]}
    if unrenamed == new or _subports(old) == _subports(new):
        return call.proceed()
    call.proceed(new_trunk=unrenamed)
    return call.proceed(old_trunk=unrenamed)
