"""Where Django starts the plugin."""

from django import apps


class PortLockConfig(apps.AppConfig):
    name = "nova_port_lock.dashboard"
    # The default, "dashboard", is one that any other plugin might have too.
    label = "nova_port_lock"

    def ready(self) -> None:
        # Horizon's own modules can't be imported until every app is loaded.
        from nova_port_lock.dashboard.hooks import upstream

        upstream.check()

        from nova_port_lock.dashboard.hooks import installation

        installation.install()
