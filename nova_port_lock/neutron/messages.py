"""The words of a refusal: what is in the way, and the way out.

`server` is None for a caller who may not know it.
"""

from __future__ import annotations

from collections.abc import Collection

from nova_port_lock.text import printable


def locked(
    port_id: str | None,
    server: str | None,
    reason: str | None,
    refused: str = "",
    deleting: bool = False,
) -> str:
    """`port_id` is None for a port that would become locked."""
    subject = f"Port {port_id} belongs" if port_id else "The port would belong"
    consequence = f", so {refused}" if refused else ""
    if server is None:
        return (
            f"{subject} to a locked server{consequence}. "
            "Ask the port's project to unlock the server first."
        )
    why = f" (reason: {printable(reason)})" if reason else ""
    text = (
        f"{subject} to locked server {server}{why}{consequence}. "
        f"Unlock it first: openstack server unlock {server}"
    )
    if deleting:
        text += f" and then detach the port: openstack server remove port {server} {port_id}"
    return text


def cannot_change(attributes: Collection[str]) -> str:
    return f"its {', '.join(sorted(attributes))} can't be changed"


def in_use(port_id: str, server: str | None, checked: bool) -> str:
    whose = f"server {server}" if server else "a server"
    doubt = "" if checked else " Neutron could not check with Nova that the server still exists."
    return (
        f"Port {port_id} is in use by {whose}.{doubt} "
        f"Detach it instead: openstack server remove port {server or 'SERVER'} {port_id}"
    )
