"""The sentences of a refusal: what is in the way, and the ways out.

`lock` and `server` are None for a caller who may not know them.
"""

from __future__ import annotations

from collections.abc import Collection

from nova_port_lock.api import EXEMPT_TAG, Lock
from nova_port_lock.text import printable


def sentences(*parts: str) -> str:
    """Join sentences. The last gets no full stop added, so that its command is easy to copy."""
    return " ".join([*(part.removesuffix(".") + "." for part in parts[:-1]), parts[-1]])


def _noun(resource_type: str) -> str:
    """As the `openstack` command spells it."""
    return resource_type.replace("floatingip", "floating ip").replace("_", " ")


def _server(lock: Lock | None) -> str:
    if lock is None:
        return "a locked server"
    why = f" (reason: {printable(lock.reason)})" if lock.reason else ""
    return f"locked server {lock.device_id}{why}"


def cannot_change(attributes: Collection[str]) -> str:
    return f"its {', '.join(sorted(attributes))} can't be changed"


def belongs(port_id: str | None, lock: Lock | None, consequence: str) -> str:
    """`port_id` is None for a port that would become locked."""
    subject = f"Port {port_id} belongs" if port_id else "The port would belong"
    return f"{subject} to {_server(lock)}{f', so {consequence}' if consequence else ''}."


def on_path(
    resource_type: str, resource_id: str | None, lock: Lock | None, others: int, consequence: str
) -> str:
    subject = _noun(resource_type).capitalize().replace(" ip", " IP").replace("Qos", "QoS")
    more = f" and {others} more" if others > 0 else ""
    return f"{subject} {resource_id} is on the path of {_server(lock)}{more}, so {consequence}."


def in_use(port_id: str, server: str | None, checked: bool) -> str:
    whose = f"server {server}" if server else "a server"
    doubt = "" if checked else " Neutron could not check with Nova that the server still exists."
    return (
        f"Port {port_id} is in use by {whose}.{doubt} "
        f"Detach it instead: openstack server remove port {server or 'SERVER'} {port_id}"
    )


def _disown(port_id: str) -> str:
    return f"openstack port set --device-owner '' {port_id}"


def unlock(lock: Lock | None, as_admin: bool, then_detach: str | None = None) -> str:
    if lock is None:
        return "Ask the port's project to unlock the server first."
    # Nova would answer the owner's unlock with a 403.
    if lock.locked_by == "admin" and not as_admin:
        return "An admin locked it, so ask an admin to unlock it."
    text = f"Unlock it first: openstack server unlock {lock.device_id}"
    if then_detach is None:
        return text
    return sentences(
        f"{text} and then detach the port: "
        f"openstack server remove port {lock.device_id} {then_detach}",
        f"If Nova can't detach it, as from a shelved server, disown it: {_disown(then_detach)}",
    )


def tag(resource_type: str, resource_id: str | None) -> str:
    command = f"openstack {_noun(resource_type)} set --tag {EXEMPT_TAG} {resource_id}"
    return f"Or free it on purpose with a tag: {command}"


def tag_if_undetachable(port_id: str, then_disown: bool) -> str:
    """`then_disown` is for a caller whom policy doesn't let delete any attached port."""
    text = sentences(
        "Nova can't do that to a server that is shelved or in error.", tag("port", port_id)
    )
    return f"{text} and then disown it: {_disown(port_id)}" if then_disown else text


def break_glass(lock: Lock) -> str:
    return (
        "In an emergency, an admin can lift the port lock alone: "
        f"openstack port lock delete {lock.device_id}"
    )


def locked(
    port_id: str | None,
    server: str | None,
    reason: str | None,
    refused: str = "",
    deleting: bool = False,
) -> str:
    """A whole refusal, for a caller who can unlock the server."""
    lock = Lock(server, "", None, reason) if server else None
    return sentences(
        belongs(port_id, lock, refused), unlock(lock, False, port_id if deleting else None)
    )
