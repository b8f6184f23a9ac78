"""Hear from Nova's notifications which servers to look at.

A message is only a hint: the state is read from Nova's database. So one that
is repeated or out of order does no harm, and a full pass makes up for a lost one.
"""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import oslo_messaging
from oslo_config import cfg
from oslo_log import log
from oslo_utils import uuidutils

from nova_port_lock.sync.cells import Cells

LOG = log.getLogger(__name__)

# Our own queue. Without a pool we would take messages from other consumers.
POOL = "nova-port-lock"
_EVENTS = r"^instance\.(lock|unlock|delete\.end)$"


class Endpoint:
    filter_rule = oslo_messaging.NotificationFilter(event_type=_EVENTS)

    def __init__(self, hint: Callable[[str], None]) -> None:
        self._hint = hint

    def info(self, ctxt: Any, publisher: str, event_type: str, payload: Any, meta: Any) -> None:
        try:
            server_id = payload["nova_object.data"]["uuid"]
        except (KeyError, TypeError):
            server_id = None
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
        self._servers: dict[str | None, Any] = {}
        self._started: list[Any] = []
        self._make_missing_servers()

    def _make_missing_servers(self) -> list[Any]:
        conf = self._conf
        urls: set[str | None] = {None}
        if not conf.oslo_messaging_notifications.transport_url:
            # Each service then notifies on its RPC bus, so deletes stay in their cell's.
            cell_urls = {cell.mapping.transport_url for cell in Cells()}
            urls |= {url for url in cell_urls - {conf.transport_url} if not url.startswith("none")}
        topics = conf.notifications.versioned_notifications_topics
        new = {
            url: oslo_messaging.get_notification_listener(
                oslo_messaging.get_notification_transport(conf, url),
                [oslo_messaging.Target(topic=topic) for topic in topics],
                [Endpoint(self._hint)],
                executor="threading",
                pool=POOL,
            )
            for url in urls - self._servers.keys()
        }
        self._servers.update(new)
        return list(new.values())

    def start(self) -> None:
        self._start_all(self._servers.values())

    def add_new_cells(self) -> None:
        self._start_all(self._make_missing_servers())

    def _start_all(self, servers: Iterable[Any]) -> None:
        # Starting blocks while a bus is down, which must not hold up the others.
        for server in servers:
            threading.Thread(target=self._start, args=(server,), daemon=True).start()

    def _start(self, server: Any) -> None:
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
