"""The plugin's methods for /v2.0/address-locks."""

from __future__ import annotations

import types
import uuid
from typing import Any

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils
from oslo_utils import timeutils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.address_locks import model, store
from nova_port_lock.neutron.db import owners as subjects
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.controllers.records import Body
from nova_port_lock.neutron.rest.policies import address_locks as policies


def _body(row: Any, fields: list[str] | None = None) -> Any:
    shown = ("id", "project_id", "reason", "locked_by", "created_by")
    body = {name: getattr(row, name) for name in shown}
    body["resource_type"], body["resource_id"] = model.resource_of(row)
    body["created_at"] = records.timestamp(row.created_at)
    return db_utils.resource_fields(body, fields)


def _by_resource(filters: dict[str, Any]) -> Any:
    """For the two filters that are no column. They are taken out of `filters`."""
    wanted, ids = filters.pop("resource_type", model.REFERENCES), filters.pop("resource_id", None)
    return sa.or_(
        sa.false(),
        *(
            column.in_(list(map(database.comparable, ids))) if ids else column.is_not(None)
            for type_, column in model.REFERENCES.items()
            if type_ in wanted
        ),
    )


class AddressLocksMixin:
    """Neutron has checked policy for the caller's own project, or for the stored lock."""

    def create_address_lock(self, context: Context, address_lock: Body) -> Any:
        return self.create_address_lock_bulk(context, {api.ADDRESS_LOCKS: [address_lock]})[0]

    def create_address_lock_bulk(self, context: Context, address_locks: Body) -> Any:
        wanted = [each[api.ADDRESS_LOCK] for each in address_locks[api.ADDRESS_LOCKS]]
        rows = tuple(self._address_lock_row(context, each) for each in wanted)
        store.add(context, rows)
        return [_body(types.SimpleNamespace(**row)) for row in rows]

    def _address_lock_row(self, context: Context, wanted: Body) -> Body:
        resource_type = records.choice(wanted, "resource_type", api.ADDRESS_LOCK_TYPES)
        resource_id = records.identifier(wanted, "resource_id")
        reason = None if wanted["reason"] in (None, "") else records.reason(wanted)
        subject = subjects.find(context, resource_type, resource_id)
        if subject is None or not authority.may(context, policies.CREATE, subject.project_id):
            raise exceptions.PortLockResourceNotFound(type=resource_type, id=resource_id)
        return {
            "id": str(uuid.uuid4()),
            "project_id": subject.project_id or "",
            **dict.fromkeys(column.name for column in model.REFERENCES.values()),
            model.REFERENCES[resource_type].name: subject.id,
            "locked_by": authority.NAMES[authority.is_admin(context)],
            "reason": reason,
            "created_by": context.user_id or "",
            "created_at": timeutils.utcnow().replace(microsecond=0),
        }

    def get_address_lock(self, context: Context, id: str, fields: Any = None) -> Any:
        row = store.get(context, id)
        if row is None or not authority.may(context, policies.GET, row.project_id):
            raise exceptions.AddressLockNotFound(id=id)
        return _body(row, fields)

    def get_address_locks(
        self, context: Context, filters: Body | None = None, fields: Any = None, **page: Any
    ) -> list[Body]:
        authority.require_complete_if_asked(api.ADDRESS_LOCKS)
        filters = dict(filters or {})
        conditions = (_by_resource(filters),)
        found = records.search(
            context, model.AddressLock, policies.GET, conditions, filters, **page
        )
        return [_body(row, fields) for row in found]

    def delete_address_lock(self, context: Context, id: str) -> None:
        store.delete(context, id)
