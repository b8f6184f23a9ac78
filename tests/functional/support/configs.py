"""Configurations that tests share, so that the services restart once for each."""

# No hooks, and the notifications that --watch listens to.
STOCK_NOVA = {
    "oslo_messaging_notifications": {"driver": "messagingv2"},
    "notifications": {"notification_format": "versioned"},
}
NO_SERVICE_TOKENS = {"service_user": {"send_service_user_token": False}}
