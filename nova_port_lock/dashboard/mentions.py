"""Look up what refusals mention by id. What can't be read keeps its id."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from nova_port_lock import sdk
from nova_port_lock.dashboard import clients, resources, servers, wording

LOG = logging.getLogger(__name__)


def _resources_in(refusal: sdk.Refusal) -> Iterator[resources.Key]:
    if refusal.holder is None:
        yield from wording.resources_in(refusal.message)
    if refusal.resource_type and refusal.resource:
        yield refusal.resource_type, refusal.resource


class Mentions:
    def __init__(self, request: Any, refusals: Sequence[sdk.Refusal]) -> None:
        self.names: dict[str, str] = {}
        self.address_locks: dict[str, sdk.AddressLock] = {}
        self.servers: dict[str, servers.Server] = {}
        # The servers that Nova no longer has.
        self.gone: set[str] = set()
        for read in (self._read_neutron, self._read_nova):
            try:
                read(request, refusals)
            except clients.ERRORS as error:
                LOG.warning("Showing a refusal with ids, as a name can't be read: %s", error)

    def name_of(self, id_: str) -> str:
        return self.names.get(id_) or str(_("%s (name unknown)") % id_)

    def _read_neutron(self, request: Any, refusals: Sequence[sdk.Refusal]) -> None:
        keys = {key for refusal in refusals for key in _resources_in(refusal)}
        for ids in sdk.in_batches(each.address_lock for each in refusals if each.address_lock):
            for lock in sdk.AddressLock.list(clients.network(request), id=ids):
                self.address_locks[lock.id] = lock
                keys.add((lock.resource_type, lock.resource_id))
        self.names.update({id_: each.name for id_, each in resources.load(request, keys).items()})

    def _read_nova(self, request: Any, refusals: Sequence[sdk.Refusal]) -> None:
        ids = {each.server if each.holder else wording.server_in(each.message) for each in refusals}
        for server_id in filter(None, ids):
            if server := servers.get(request, server_id):
                self.servers[server_id], self.names[server_id] = server, server.name
            else:
                self.gone.add(server_id)
                self.names[server_id] = server_id
