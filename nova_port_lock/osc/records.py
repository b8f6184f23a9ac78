"""Show and delete, which are alike for waivers and address locks. Internal."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from openstack import exceptions as sdk_exceptions
from openstack import resource
from osc_lib import exceptions
from oslo_utils import uuidutils

from nova_port_lock.osc.client import Client


@dataclasses.dataclass(frozen=True)
class Records:
    sdk_class: type[resource.Resource]
    alias: str
    noun: str
    fields: Sequence[str]

    def client(self, app: Any) -> Client:
        client = Client(app.client_manager)
        client.require(self.alias, f"has no {self.noun}s")
        return client

    def body(self, record: resource.Resource) -> dict[str, Any]:
        return {field: getattr(record, field) for field in self.fields}

    def fetch(self, client: Client, id_: str) -> dict[str, Any]:
        return self.body(self._call(id_, lambda record: record.fetch(client.network)))

    def delete(self, client: Client, ids: Iterable[str]) -> None:
        """One failure doesn't stop the rest."""
        failures = []
        for id_ in ids:
            try:
                self._call(id_, lambda record: record.delete(client.network))
            except sdk_exceptions.ForbiddenException:
                failures.append(
                    f"You may not delete {self.noun} {id_}. That takes a member of its project, "
                    "or an admin if an admin made it."
                )
            except (exceptions.CommandError, sdk_exceptions.SDKException) as error:
                failures.append(str(error))
        if failures:
            raise exceptions.CommandError("\n".join(failures))

    def _call(self, id_: str, call: Callable[[Any], resource.Resource]) -> resource.Resource:
        unknown = exceptions.CommandError(f"No {self.noun} has the ID {id_!r}.")
        # Any other text would become part of the URL.
        if not uuidutils.is_uuid_like(id_):
            raise unknown
        try:
            return call(self.sdk_class.existing(id=id_.lower()))
        except sdk_exceptions.NotFoundException:
            raise unknown from None
