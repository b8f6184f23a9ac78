"""The log lines that programs read: a word, and a JSON object. Internal."""

from __future__ import annotations

import json
import logging

from neutron_lib.context import Context
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.neutron import upstream

LOG = log.getLogger(__name__)


def write(word: str, context: Context, **keys: object) -> None:
    record = {
        "user": context.user_id,
        "project": context.project_id,
        "user_agent": upstream.user_agent(),
        "request_id": context.request_id,
        **keys,
    }
    # A refusal is the guard at work. Each of the others means that it let something through.
    level = logging.INFO if word == api.REFUSAL_LINE else logging.WARNING
    LOG.log(level, "%s %s", word, json.dumps(record))
