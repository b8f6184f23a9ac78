"""The log lines that programs read: a word, and a JSON object."""

from __future__ import annotations

import json
import logging
from typing import NamedTuple

from neutron_lib.context import Context
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.neutron import upstream

LOG = log.getLogger(__name__)


class Event(NamedTuple):
    """A request has met a holder. `line` is the word of the log line, and the rest its keys."""

    line: str
    user: str | None
    type: str
    action: str
    resource_type: str
    resource: str | None
    attributes: list[str]
    port: str | None
    server: str | None
    server_checked: bool
    holder_project: str
    denied_by_policy: bool
    address_lock: str | None
    waiver: str | None


def write(context: Context, event: Event) -> None:
    keys = event._asdict()
    for name in ("address_lock", "waiver"):
        if keys[name] is None:
            del keys[name]
    log_line(keys.pop("line"), context, **keys)


def log_line(word: str, context: Context, **keys: object) -> None:
    record = {
        "user": context.user_id,
        "project": context.project_id,
        "user_agent": upstream.request_header("User-Agent"),
        "request_id": context.request_id,
        **keys,
    }
    # A refusal is the guard at work. Each of the others means that it let something through.
    level = logging.INFO if word == api.REFUSAL_LINE else logging.WARNING
    LOG.log(level, "%s %s", word, json.dumps(record))
