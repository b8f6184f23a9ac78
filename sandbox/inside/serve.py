"""Serve one service's WSGI application: serve.py NAME ROLE PORT DEPTH."""

import functools
import importlib
import os
import signal
import sys
import traceback
from typing import Any

from cheroot import wsgi

from sandbox.inside import collector, sqlite

_MODULES = {"nova": "nova.wsgi.osapi_compute", "nova-embedded": "nova.wsgi.osapi_compute"}


def _start_nova_daemons() -> None:
    """Run the rest of Nova in this process: the fake transport reaches no other."""
    from nova import service
    from nova.compute import rpcapi

    from sandbox.inside import hypervisor

    hypervisor.register()
    second_topic = {"topic_alt": rpcapi.RPC_TOPIC_ALT} if hasattr(rpcapi, "RPC_TOPIC_ALT") else {}
    service.Service.create(binary="nova-conductor").start()
    service.Service.create(binary="nova-scheduler").start()
    service.Service.create(binary="nova-compute", **second_topic).start()


def _below(frames: int, application: Any, environ: Any, respond: Any) -> Any:
    """Call the application that many frames further down the stack, for the benchmarks."""
    if frames:
        return _below(frames - 1, application, environ, respond)
    return application(environ, respond)


def main() -> None:
    name, role, port, depth = sys.argv[1:]
    # The WSGI modules parse the command line as their own.
    del sys.argv[1:]
    collector.pause()
    sqlite.queue_writers()
    application = importlib.import_module(_MODULES.get(role, f"{role}.wsgi.api")).application
    if role == "nova-embedded":
        _start_nova_daemons()
    if role == "neutron":
        from oslo_config import cfg
        from sqlalchemy import orm

        from sandbox.inside import probe

        # Stock Neutron answers 500 if a port is the first thing that it is asked for.
        orm.configure_mappers()
        # What oslo.service does for a daemon; cheroot has no reload of its own.
        signal.signal(signal.SIGHUP, lambda *_: cfg.CONF.mutate_config_files())
        application = probe.Probe(name, application)
    application = functools.partial(_below, int(depth), application)
    server = wsgi.Server(("127.0.0.1", int(port)), application, numthreads=24, timeout=300)
    server.request_queue_size = 128
    server.keep_alive_conn_limit = 200
    collector.resume()
    server.start()


if __name__ == "__main__":
    try:
        main()
    except BaseException as error:
        # A half-started service's threads would keep the process alive.
        if isinstance(error, SystemExit):
            print(error, file=sys.stderr)
        else:
            traceback.print_exc()
        os._exit(1)
