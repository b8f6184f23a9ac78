"""Get our hooks into Nova, which has no hook API.

Every Nova service loads its notification drivers at start-up, so the loader
is one. It sends nothing.
"""

from oslo_config import cfg
from oslo_messaging import Transport
from oslo_messaging.notify import notifier

from nova_port_lock.compute import conf as options

DRIVER_NAME = "port_lock"


class Loader(notifier.Driver):
    def __init__(self, conf: cfg.ConfigOpts, topics: list[str], transport: Transport) -> None:
        super().__init__(conf, topics, transport)
        if conf.project != "nova":
            raise SystemExit(
                f"nova-port-lock: driver = {DRIVER_NAME} is for nova.conf only. Remove it "
                f"from [oslo_messaging_notifications] in the config of {conf.project}."
            )
        try:
            options.register(conf)
            # Imported here, so that a failing import stops the service too.
            from nova_port_lock.compute import hooks

            hooks.install()
        except Exception as error:
            # stevedore would log any other exception and let Nova run unprotected.
            raise SystemExit(f"nova-port-lock: {error}") from error

    def notify(self, ctxt: object, msg: object, priority: str, retry: int) -> None:
        pass
