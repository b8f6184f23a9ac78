"""A two-node Galera cluster with its default settings, for the galera profile.

Node A is the usual database server. Node B has a Nova API and a Neutron API of its own.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from sandbox import SandboxError, backends
from sandbox.config import Config
from sandbox.processes import Process
from sandbox.site import Site

NODE_A, NODE_B = NODES = ("mariadb", "mariadb-b")
_PROVIDER = Path("/usr/lib/galera/libgalera_smm.so")


def check_installed() -> None:
    if not (_PROVIDER.exists() and shutil.which("rsync")):
        raise SandboxError("This profile needs Galera. On Debian: apt-get install galera-4 rsync")


def start_node(site: Site, node: str) -> Process:
    def address(of: str, use: str) -> str:
        return f"127.0.0.1:{site.port(f'{of}-{use}')}"

    peers = "" if node == NODE_A else ",".join(address(each, "group") for each in NODES)
    transfers = address(node, "ist")
    options = [
        "--binlog-format=ROW",
        "--innodb-autoinc-lock-mode=2",
        "--wsrep-on=ON",
        f"--wsrep-provider={_PROVIDER}",
        f"--wsrep-cluster-address=gcomm://{peers}",
        f"--wsrep-node-address={address(node, 'group')}",
        "--wsrep-sst-method=rsync",
        f"--wsrep-sst-receive-address={address(node, 'sst')}",
        f"--wsrep-provider-options=gmcast.listen_addr=tcp://{address(node, 'group')};"
        f"ist.recv_addr={transfers};ist.recv_bind={transfers};gcache.size=16M",
    ]
    return backends.start_server(site, node, options)


def _engine(site: Site, node: str) -> sa.engine.Engine:
    return sa.create_engine(site.database_url("neutron", node), poolclass=sa.pool.NullPool)


def is_synced(site: Site, node: str) -> bool:
    with contextlib.suppress(sa.exc.OperationalError), _engine(site, node).connect() as connection:
        state = connection.exec_driver_sql("SHOW STATUS LIKE 'wsrep_local_state_comment'")
        return bool(state.one()[1] == "Synced")
    return False


def clone(site: Site) -> None:
    """Give the data a cluster's identity and copy it, so that B joins with no state transfer."""
    first = start_node(site, NODE_A)
    try:
        first.wait_until(lambda: is_synced(site, NODE_A))
    finally:
        first.stop(grace=60)
    data = site.root / "data"
    own = shutil.ignore_patterns("gvwstate.dat", "galera.cache")
    shutil.copytree(data / NODE_A, data / NODE_B, ignore=own)
    if os.geteuid() == 0:
        # The join still sends one file, to an rsync daemon that gives up root for nobody.
        site.root.chmod(0o711)
        shutil.chown(data / NODE_B, "nobody")


def on_node_b(site: Site, project: str) -> Config:
    """What Nova or Neutron reads on top of its usual config, to stay on node B."""
    if project == "neutron":
        return {"database": {"connection": site.database_url("neutron", NODE_B)}}
    return {
        "api_database": {"connection": site.database_url("nova_api", NODE_B)},
        # Each cell's URL takes its port from this one.
        "database": {"connection": site.database_url("nova_cell0", NODE_B)},
        "neutron": {"endpoint_override": site.url("neutron-b")},
    }


def catch_up(site: Site) -> None:
    """Wait until B has all that A has committed."""
    with _engine(site, NODE_B).connect() as connection:
        connection.exec_driver_sql("SET SESSION wsrep_sync_wait = 1")
        connection.exec_driver_sql("SELECT COUNT(*) FROM networks")


@contextlib.contextmanager
def lagging(site: Site) -> Iterator[None]:
    """In this block, B still answers reads but applies none of A's commits."""
    catch_up(site)
    with _engine(site, NODE_B).connect() as connection:
        connection.exec_driver_sql("FLUSH TABLES WITH READ LOCK")
        yield
