"""How nova.conf sets up notifications."""

from typing import Any

import oslo_messaging
from oslo_config import cfg

_GROUP = "oslo_messaging_notifications"


def options(conf: cfg.ConfigOpts) -> Any:
    # This registers the group; it opens no connection.
    oslo_messaging.get_notification_transport(conf, "fake:/")
    return conf[_GROUP]


def why_unheard(conf: cfg.ConfigOpts) -> str | None:
    """Why a listener would hear no lock or unlock, with the fix."""
    if conf.notifications.notification_format == "unversioned":
        return (
            "Nova doesn't emit versioned notifications. Set [notifications] "
            "notification_format to versioned or both"
        )
    if not {"messaging", "messagingv2"} & set(options(conf).driver):
        return f"Nova doesn't send its notifications. Add driver = messagingv2 to [{_GROUP}]"
    return None
