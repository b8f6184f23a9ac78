"""Hear from Nova's notifications which servers to look at.

A message is only a hint: the state is read from Nova's database. So one that
is repeated or out of order does no harm, and a full pass makes up for a lost one.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping

import oslo_messaging
from oslo_config import cfg
from oslo_log import log
from oslo_messaging.notify.listener import NotificationServer
from oslo_utils import uuidutils

from nova_port_lock.sync.cells import Cells

LOG = log.getLogger(__name__)

# Our own queue. Without a pool we would take messages from other consumers.
POOL = "nova-port-lock"
_Payload = Mapping[str, Mapping[str, str]]
_EVENTS = r"^instance\.(lock|unlock|delete\.end)$"


def why_unheard(conf: cfg.ConfigOpts) -> str | None:
    """Why a listener would hear no lock or unlock, with the fix."""
    if conf.notifications.notification_format == "unversioned":
        return (
            "Nova doesn't emit versioned notifications. Set [notifications] "
            "notification_format to versioned or both"
        )
    group = "oslo_messaging_notifications"
    if not {"messaging", "messagingv2"} & set(conf[group].driver):
        return f"Nova doesn't send its notifications. Add driver = messagingv2 to [{group}]"
    return None


class Endpoint:
    filter_rule = oslo_messaging.NotificationFilter(event_type=_EVENTS)

    def __init__(self, hint: Callable[[str], None]) -> None:
        self._hint = hint

    def info(
        self, ctxt: object, publisher: str, event_type: str, payload: _Payload, meta: object
    ) -> None:
        try:
            server_id = payload["nova_object.data"]["uuid"]
        except (KeyError, TypeError):
            server_id = ""
        if uuidutils.is_uuid_like(server_id):
            self._hint(server_id)
        else:
            LOG.warning("Ignoring a %s notification that names no server.", event_type)


class Listener:
    """Listens on each bus that Nova notifies on."""

    def __init__(self, conf: cfg.ConfigOpts, hint: Callable[[str], None]) -> None:
        self._conf = conf
        self._hint = hint
        # By the bus's URL. None stands for the one in nova.conf.
        self._servers: dict[str | None, NotificationServer] = {}
        self._started: list[NotificationServer] = []

    def listen_to_new_buses(self) -> None:
        conf = self._conf
        urls: set[str | None] = {None}
        if not conf.oslo_messaging_notifications.transport_url:
            # Each service then notifies on its RPC bus, so deletes stay in their cell's.
            cell_urls = {cell.mapping.transport_url for cell in Cells()}
            urls |= {url for url in cell_urls - {conf.transport_url} if not url.startswith("none")}
        topics = conf.notifications.versioned_notifications_topics
        new = urls - self._servers.keys()
        self._servers |= {
            url: oslo_messaging.get_notification_listener(
                oslo_messaging.get_notification_transport(conf, url),
                [oslo_messaging.Target(topic=topic) for topic in topics],
                [Endpoint(self._hint)],
                executor="threading",
                pool=POOL,
            )
            for url in new
        }
        for url in new:
            # Starting blocks while a bus is down, which must not hold up the others.
            threading.Thread(target=self._start, args=(self._servers[url],), daemon=True).start()

    def _start(self, server: NotificationServer) -> None:
        server.start(override_pool_size=1)
        self._started.append(server)
        LOG.info("Listening on %d of %d message buses.", len(self._started), len(self._servers))

    def stop(self, timeout: float) -> None:
        def close() -> None:
            for server in self._started:
                server.stop()
            for server in self._started:
                server.wait()

        # In a thread, since stopping blocks for as long as a bus is down.
        closer = threading.Thread(target=close, daemon=True)
        closer.start()
        closer.join(timeout)
