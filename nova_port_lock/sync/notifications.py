"""How nova.conf sets up notifications."""

from __future__ import annotations

import oslo_messaging
from oslo_config import cfg

_GROUP = "oslo_messaging_notifications"


def register(conf: cfg.ConfigOpts) -> None:
    """Register oslo.messaging's options, as Nova does when it sets up RPC."""
    # The only public way to do it. It opens no connection.
    oslo_messaging.get_notification_transport(conf, "fake:/")


def why_unheard(conf: cfg.ConfigOpts) -> str | None:
    """Why a listener would hear no lock or unlock, with the fix."""
    if conf.notifications.notification_format == "unversioned":
        return (
            "Nova doesn't emit versioned notifications. Set [notifications] "
            "notification_format to versioned or both"
        )
    if not {"messaging", "messagingv2"} & set(conf[_GROUP].driver):
        return f"Nova doesn't send its notifications. Add driver = messagingv2 to [{_GROUP}]"
    return None
