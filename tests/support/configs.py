"""Configurations that tests share, so that the services restart once for each."""

# No hooks, and the notifications that --watch listens to.
STOCK_NOVA = {
    "oslo_messaging_notifications": {"driver": "messagingv2"},
    "notifications": {"notification_format": "versioned"},
}
# Any event from Neutron, even a late one from a boot, has Nova refresh its cache of the ports.
NO_EVENTS = {
    "DEFAULT": {
        "notify_nova_on_port_data_changes": False,
        "notify_nova_on_port_status_changes": False,
    }
}
# Before 2025.1, each compute rereads a server's ports once a minute.
NO_HEALING = {"DEFAULT": {"heal_instance_info_cache_interval": -1}}
NO_SERVICE_TOKENS = {"service_user": {"send_service_user_token": False}}
