"""Ask every compute and conductor, all at once, whether it has the hooks."""

from __future__ import annotations

import dataclasses
import enum
import threading
import time
from collections.abc import Iterator

import oslo_messaging
import sqlalchemy as sa
from nova import context, rpc
from oslo_config import cfg
from oslo_log import log
from oslo_messaging import opts as messaging_options

from nova_port_lock.compute import database
from nova_port_lock.compute.hooks import ping
from nova_port_lock.sync.cells import Cell, Cells

LOG = log.getLogger(__name__)

_RABBIT = "oslo_messaging_rabbit"
_TOPICS = {"nova-compute": "compute", "nova-conductor": "conductor"}
_service = database.services.c
_SERVICES = (
    sa.select(_service.binary, _service.host)
    .where(_service.binary.in_(list(_TOPICS)), _service.deleted == 0)
    .order_by(_service.binary, _service.host)
)


class HostStatus(str, enum.Enum):
    HOOKS = "hooks"
    # It answers as stock Nova does.
    UNCONFIRMED = "unconfirmed"
    NO_ANSWER = "no_answer"


@dataclasses.dataclass(frozen=True)
class Host:
    """Its fields are the keys of `hosts --json`."""

    host: str
    binary: str
    cell: str
    cell_name: str | None
    status: HostStatus = HostStatus.NO_ANSWER
    version: str | None = None
    service_tokens: bool | None = None


@dataclasses.dataclass(frozen=True)
class Survey:
    hosts: list[Host]
    # About the cells whose hosts could not be listed or asked.
    errors: list[str]

    @property
    def all_have_hooks(self) -> bool:
        return not self.errors and all(host.status is HostStatus.HOOKS for host in self.hosts)


def _hosts_in(cell: Cell) -> Iterator[Host]:
    with cell.attempt(), database.cell_connection(cell.context()) as connection:
        for binary, name in connection.execute(_SERVICES).all():
            yield Host(name, binary, cell.mapping.uuid, cell.mapping.name)


def _bus_of(conf: cfg.ConfigOpts, cell: Cell) -> oslo_messaging.Transport:
    """Opens no connection yet. Cell 0 has no bus: its conductors listen on the API's."""
    url = cell.mapping.transport_url
    return oslo_messaging.get_rpc_transport(conf, None if url.startswith("none") else url)


def _ping(host: Host, bus: oslo_messaging.Transport, timeout: float) -> Host:
    """The host, with its answer."""
    target = oslo_messaging.Target(
        topic=_TOPICS[host.binary], server=host.host, namespace="baseapi", version="1.0"
    )
    client = oslo_messaging.get_rpc_client(
        bus, target, timeout=timeout, serializer=rpc.RequestContextSerializer(None)
    )
    answer = client.call(context.get_admin_context(), "ping", arg=ping.QUESTION)
    if ping.QUESTION not in answer:
        return dataclasses.replace(host, status=HostStatus.UNCONFIRMED)
    version, tokens = (answer[ping.QUESTION][key] for key in ("version", "service_tokens"))
    return dataclasses.replace(
        host, status=HostStatus.HOOKS, version=version, service_tokens=tokens
    )


def _ask_all(buses: dict[Host, oslo_messaging.Transport], timeout: float) -> list[Host]:
    answered: dict[Host, Host] = {}

    def ask(host: Host) -> None:
        try:
            answered[host] = _ping(host, buses[host], timeout)
        except oslo_messaging.MessagingTimeout:
            pass
        except Exception as error:
            LOG.warning("Could not ask %s on %s: %s", host.binary, host.host, error)

    # Not an executor, which Python waits for at exit: a call to a bus that is down never ends.
    threads = [threading.Thread(target=ask, args=(host,), daemon=True) for host in buses]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return [answered.get(host, host) for host in buses]


def _use_reply_queues_of_our_own(conf: cfg.ConfigOpts) -> None:
    """The queue manager would give us the names of nova-api's queues, and so its answers."""
    for group, options in messaging_options.list_opts():
        if group == _RABBIT:
            conf.register_opts(options, group)
    conf.set_override("use_queue_manager", False, _RABBIT)


def ask_hosts(conf: cfg.ConfigOpts, timeout: float) -> Survey:
    _use_reply_queues_of_our_own(conf)
    cells, errors = Cells(), []
    buses: dict[Host, oslo_messaging.Transport] = {}
    for cell in cells:
        if found := list(_hosts_in(cell)):
            try:
                buses |= dict.fromkeys(found, _bus_of(conf, cell))
            except (oslo_messaging.MessagingException, ValueError):
                # Not the error's own words, which may quote the password.
                errors.append(f"The transport_url of cell {cell.mapping.uuid} is not valid.")
    if not buses and not cells.errors and not errors:
        errors.append("No cell has a compute or a conductor. Check [api_database] connection.")
    return Survey(_ask_all(buses, timeout), cells.errors + errors)
