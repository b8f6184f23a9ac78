"""The pieces of our API's definitions, and the checks that neutron-lib's validators lack."""

from __future__ import annotations

import dataclasses
import datetime
import re
from collections.abc import Collection, Mapping, Sequence

import pecan
from neutron_lib.api import validators
from oslo_utils import timeutils

from nova_port_lock import api
from nova_port_lock.neutron.exceptions import InvalidField, InvalidPortLock
from nova_port_lock.neutron.upstream import Body

READ_ONLY: Body = {"allow_post": False, "allow_put": False, "is_visible": True}
WRITTEN = {**READ_ONLY, "allow_post": True}
SEARCHABLE = {"is_filter": True, "is_sort_key": True}
FILTER_ONLY = {**READ_ONLY, "is_visible": False, "is_filter": True}
PRIMARY_KEY = {**READ_ONLY, **SEARCHABLE, "primary_key": True}
FOR_POLICY = {**READ_ONLY, **SEARCHABLE, "required_by_policy": True}
# Neutron fills in the caller's project, and then checks that a POST may have it.
PROJECT = {**FOR_POLICY, "allow_post": True}

# A reason is stored as UTF-8 bytes, so it may hold anything but a lone surrogate.
LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
# Keystone's ids are hexadecimal by default, but a directory behind it may give users any text.
_ID = re.compile(r"(?!\s)[^\x00-\x1f\x7f\ud800-\udfff\U00010000-\U0010ffff]{1,255}(?<!\s)")


@dataclasses.dataclass(frozen=True)
class Definition:
    """An extension in neutron-lib's format, with defaults for what ours have in common."""

    ALIAS: str
    NAME: str
    DESCRIPTION: str
    UPDATED_TIMESTAMP: str
    RESOURCE_ATTRIBUTE_MAP: Mapping[str, Body]
    REQUIRED_EXTENSIONS: Sequence[str] = (api.ALIAS,)
    OPTIONAL_EXTENSIONS: Sequence[str] = ()
    SUB_RESOURCE_ATTRIBUTE_MAP: None = None


def sent_body() -> Body:
    """The request's JSON object, or an empty one, for a route that Neutron's hooks pass by."""
    if (length := pecan.request.content_length or 0) > api.MAX_BODY_BYTES:
        raise InvalidPortLock(
            cause=f"the body has {length} bytes, and the limit is {api.MAX_BODY_BYTES}"
        )
    try:
        body = pecan.request.json
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def choice(field: str, value: object, choices: Collection[str]) -> str:
    # Not type:values, which would put the caller's text into the log.
    if not isinstance(value, str) or value not in choices:
        raise InvalidField(field, f"it must be one of {', '.join(choices)}")
    return value


def identifier(field: str, value: object) -> str:
    if not (isinstance(value, str) and _ID.fullmatch(value)):
        raise InvalidField(
            field, "it must be an id of up to 255 characters, with no space around it"
        )
    return value


def reason(text: str) -> str:
    if validators.validate_not_empty_string(text, api.MAX_REASON):
        raise InvalidField("reason", f"it must be a text of 1 to {api.MAX_REASON} characters")
    if LONE_SURROGATE.search(text):
        raise InvalidField("reason", "it has an invalid character")
    return text


def moment(field: str, text: str) -> datetime.datetime:
    try:
        return timeutils.normalize_time(timeutils.parse_isotime(text))
    except (ValueError, OverflowError):
        raise InvalidField(field, "it must be a time such as 2026-11-01T00:00:00Z") from None


def timestamp(when: datetime.datetime | None) -> str | None:
    return when.isoformat(timespec="seconds") + "Z" if when else None
