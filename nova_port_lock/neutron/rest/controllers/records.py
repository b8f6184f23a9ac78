"""What the APIs of waivers and address locks have in common. Internal."""

from __future__ import annotations

import datetime
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pecan
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_query
from webob import exc

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.rest import fields as validation

Body = dict[str, Any]

READ_ONLY = {"allow_post": False, "allow_put": False, "is_visible": True}
WRITTEN = {**READ_ONLY, "allow_post": True}
SEARCHABLE = {"is_filter": True, "is_sort_key": True}
# Neutron fills in the caller's project, and then checks that a POST may have it.
PROJECT = {**WRITTEN, **SEARCHABLE, "required_by_policy": True}
_MAX_LIMIT = 2**31 - 1


class InvalidField(exc.HTTPBadRequest):
    def __init__(self, field: str, rule: str) -> None:
        super().__init__(f"Invalid input for {field}: {rule}.")


def choice(body: Body, field: str, choices: Collection[str]) -> str:
    if not isinstance(body[field], str) or body[field] not in choices:
        raise InvalidField(field, f"it must be one of {', '.join(choices)}")
    return str(body[field])


def identifier(body: Body, field: str) -> str:
    value = body[field]
    if not (isinstance(value, str) and validation.IDENTIFIER.fullmatch(value)):
        raise InvalidField(
            field, "it must be an id, of up to 255 characters and with no space around it"
        )
    return value


def reason(body: Body) -> str:
    text = body["reason"]
    if not (isinstance(text, str) and text.strip() and len(text) <= api.MAX_REASON):
        raise InvalidField("reason", f"it must be a text of 1 to {api.MAX_REASON} characters")
    if validation.LONE_SURROGATE.search(text):
        raise InvalidField("reason", "it has an invalid character")
    return text


def timestamp(moment: datetime.datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") + "Z" if moment else None


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def search(
    context: Context,
    model: Any,
    rule: str,
    conditions: Sequence[Any],
    filters: Mapping[str, Sequence[object]],
    sorts: list[tuple[str, bool]] | None = None,
    limit: int | None = None,
    marker: str | None = None,
    page_reverse: bool = False,
) -> list[Any]:
    """One page. Policy alone says who sees all projects, so an auditor needn't be an admin."""
    database.connection(context.session)
    if not authority.may_everywhere(context, rule):
        conditions = (*conditions, model.project_id == (context.project_id or ""))
    after = None
    if limit and marker:
        after = context.session.get(model, database.comparable(marker))
        if after is None or not authority.may(context, rule, after.project_id):
            raise InvalidField("marker", "there is no such record, so start the list again")
    wanted = {name: list(map(database.comparable, values)) for name, values in filters.items()}
    query = model_query.get_collection_query(
        context.elevated(), model, wanted, sorts, marker_obj=after, page_reverse=page_reverse
    )
    found = query.filter(*conditions).limit(min(limit or _MAX_LIMIT, _MAX_LIMIT)).all()
    return found[::-1] if limit and page_reverse else list(found)


class _RecordController(upstream.ItemController):
    def plugin_updater(self, *args: object) -> None:
        pecan.abort(405)


class RecordsController(upstream.CollectionsController):
    item_controller_class = _RecordController

    def create(self, resources: list[Body]) -> Any:
        if len(resources) > api.MAX_RECORDS:
            raise InvalidField(self.collection, f"it may have {api.MAX_RECORDS} items at most")
        # By now Neutron has filled in the caller's project, so look at what was sent.
        body = pecan.request.json
        for item in body.get(self.collection, [body]):
            if item.get(self.resource, item).keys() & {"project_id", "tenant_id"}:
                raise InvalidField("project_id", "it is read-only, and comes from the resource")
        return super().create(resources)
