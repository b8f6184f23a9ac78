"""Serve one service's WSGI application: serve.py NAME ROLE PORT."""

import importlib
import importlib.metadata
import os
import runpy
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

# No library is imported up here: a service on eventlet must patch Python before any is.
from sandbox.inside import collector, stack

# project: (the WSGI script of older releases, the module that replaced it)
_APPLICATIONS = {
    "keystone": ("keystone-wsgi-public", "keystone.wsgi.api"),
    "glance": ("glance-wsgi-api", "glance.wsgi.api"),
    "placement": ("placement-api", "placement.wsgi.api"),
    "neutron": ("neutron-api", "neutron.wsgi.api"),
    "nova": ("nova-api-wsgi", "nova.wsgi.osapi_compute"),
}


def _load(project: str) -> Any:
    print(f"Loading {project} from {sys.executable}")
    script, module = _APPLICATIONS[project]
    path = Path(sys.executable).with_name(script)
    if path.exists():
        return runpy.run_path(str(path))["application"]
    return importlib.import_module(module).application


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


def _reload_on_sighup() -> None:
    """What oslo.service does for a daemon; a WSGI server has no reload of its own."""
    from oslo_config import cfg

    # Under eventlet a signal handler may not block, so it only wakes a thread.
    reader, writer = socket.socketpair()

    def reload() -> None:
        while reader.recv(1):
            try:
                cfg.CONF.mutate_config_files()
            except Exception:
                traceback.print_exc()

    threading.Thread(target=reload, daemon=True).start()
    signal.signal(signal.SIGHUP, lambda *_: writer.send(b"!"))


def _load_policy_in_turns() -> None:
    """Stock Neutron loads its policy at the first request, and denies any that comes meanwhile.

    Loading it in advance would hide from the tests what a first request of ours finds.
    """
    from neutron import policy

    load, turn = policy.init, threading.RLock()

    def init(*args: Any, **kwargs: Any) -> None:
        with turn:
            load(*args, **kwargs)

    policy.init = init


def _notice_every_live_migration() -> None:
    """Stock Neutron sets a port DOWN when its new binding is activated, and waits for OVN's "up".

    That never comes if the new host claims the port before the old one lets go, as it may.
    """
    from neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb import ovsdb_monitor

    event = ovsdb_monitor.PortBindingChassisUpdateEvent
    matches = event.match_fn

    def match_fn(self: Any, kind: str, row: Any, old: Any = None) -> bool:
        taken_over = row.chassis and row.chassis == getattr(old, "additional_chassis", None)
        return bool(taken_over and row.up == [True] or matches(self, kind, row, old))

    event.match_fn = match_fn


def _connect_to_ovn() -> None:
    """Neutron 24 tells its OVN driver to connect only in neutron-server's own workers."""
    if not importlib.metadata.version("neutron").startswith("24."):
        return
    from neutron import wsgi
    from neutron_lib.callbacks import events, registry, resources

    # The driver goes by the class of the method that is named as the trigger.
    start = wsgi.WorkerService(None, None, "off").start
    registry.publish(resources.PROCESS, events.BEFORE_SPAWN, start)
    registry.publish(resources.PROCESS, events.AFTER_INIT, start)


def _serve(application: Any, address: tuple[str, int], keep_alive: bool) -> None:
    """On green threads if the service has chosen eventlet, else on native ones."""
    eventlet = sys.modules.get("eventlet")
    if eventlet and eventlet.patcher.is_monkey_patched("thread"):
        listener = eventlet.listen(address, backlog=128, reuse_port=False)
        # Each green thread has a stack of its own.
        roomy = stack.with_room(application)
        importlib.import_module("eventlet.wsgi").server(listener, roomy, log_output=True)
        return
    from cheroot import wsgi

    server = wsgi.Server(address, application, numthreads=24, timeout=300)
    server.request_queue_size = 128
    server.keep_alive_conn_limit = 200 if keep_alive else 0
    server.start()


def main() -> None:
    name, role, port = sys.argv[1:]
    # The WSGI modules parse the command line as their own.
    del sys.argv[1:]
    collector.pause()
    stack.give_threads_room()
    if os.environ["SANDBOX_PROFILE"] == "embedded":
        from sandbox.inside import sqlite

        sqlite.queue_writers()
    application = _load(role.removesuffix("-embedded"))
    if role == "nova-embedded":
        _start_nova_daemons()
    if role == "neutron":
        from sqlalchemy import orm

        from sandbox.inside import probe

        # Stock Neutron answers 500 if a port is the first thing that it is asked for.
        orm.configure_mappers()
        if os.environ["SANDBOX_PROFILE"] in ("ovn", "packets", "libvirt"):
            _connect_to_ovn()
        if os.environ["SANDBOX_PROFILE"] == "libvirt":
            _notice_every_live_migration()
        _load_policy_in_turns()
        _reload_on_sighup()
        application = probe.Probe(name, application)
    collector.resume()
    # After the chunked upload of a real snapshot, cheroot can't use the connection again.
    takes_snapshots = role == "glance" and os.environ["SANDBOX_PROFILE"] == "libvirt"
    _serve(application, ("127.0.0.1", int(port)), keep_alive=not takes_snapshots)


if __name__ == "__main__":
    try:
        stack.with_room(main)()
    except BaseException as error:
        # A half-started service's threads would keep the process alive.
        if isinstance(error, SystemExit):
            print(error, file=sys.stderr)
        else:
            traceback.print_exc()
        os._exit(1)
