"""The plugin's methods for /v2.0/address-locks."""

from __future__ import annotations

from typing import Any

from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils
from oslo_utils import timeutils, uuidutils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import address_locks as store
from nova_port_lock.neutron.db import owners
from nova_port_lock.neutron.db.address_locks import AddressLock
from nova_port_lock.neutron.db.reads import Page
from nova_port_lock.neutron.gate import callers, rules
from nova_port_lock.neutron.rest import lists
from nova_port_lock.neutron.rest.fields import choice, identifier, reason, timestamp
from nova_port_lock.neutron.upstream import Body


def _body(lock: AddressLock, fields: list[str] | None = None) -> Body:
    body = lock._asdict() | {"created_at": timestamp(lock.created_at)}
    return dict(db_utils.resource_fields(body, fields))


def _new(context: Context, wanted: Body) -> AddressLock:
    type_ = choice("resource_type", wanted["resource_type"], api.ADDRESS_LOCK_TYPES)
    id_ = identifier("resource_id", wanted["resource_id"])
    why = None if wanted["reason"] in (None, "") else reason(wanted["reason"])
    found = owners.find(context, type_, id_)
    if not (
        found and found.id and callers.may(context, rules.CREATE_ADDRESS_LOCK, found.project_id)
    ):
        raise exceptions.PortLockResourceNotFound(type=type_, id=id_)
    return AddressLock(
        resource_type=type_,
        resource_id=found.id,
        project_id=found.project_id or "",
        id=uuidutils.generate_uuid(),
        locked_by=callers.rank(context),
        reason=why,
        created_by=context.user_id or "",
        created_at=timeutils.utcnow().replace(microsecond=0),
    )


class AddressLocksMixin:
    """Neutron has checked policy for the caller's own project, or for the stored lock."""

    def create_address_lock(self, context: Context, address_lock: Body) -> Body:
        return self.create_address_lock_bulk(context, {api.ADDRESS_LOCKS: [address_lock]})[0]

    def create_address_lock_bulk(self, context: Context, address_locks: Body) -> list[Body]:
        wanted = address_locks[api.ADDRESS_LOCKS]
        new = tuple(_new(context, each[api.ADDRESS_LOCK]) for each in wanted)
        store.add(context, new)
        return list(map(_body, new))

    def get_address_lock(self, context: Context, id: str, fields: list[str] | None = None) -> Body:
        lock = store.find(context, id)
        if lock is None or not callers.may(context, rules.GET_ADDRESS_LOCK, lock.project_id):
            raise exceptions.AddressLockNotFound(id=id)
        return _body(lock, fields)

    def get_address_locks(
        self, context: Context, filters: Body, fields: list[str] | None = None, **paging: Any
    ) -> list[Body]:
        lists.require_complete_if_asked(api.ADDRESS_LOCKS)
        filters, page, rule = dict(filters), Page(**paging), rules.GET_ADDRESS_LOCK
        types = filters.pop("resource_type", api.ADDRESS_LOCK_TYPES)
        conditions = [store.on(types, filters.pop("resource_id", ()))]
        conditions += lists.readable(context, rule, store.PROJECT_ID)
        after = lists.marked(context, rule, page, lambda id_: store.find(context, id_))
        found = store.search(context.elevated(), conditions, filters, page, after)
        return [_body(lock, fields) for lock in found]

    def delete_address_lock(self, context: Context, id: str) -> None:
        store.delete(context, id)
