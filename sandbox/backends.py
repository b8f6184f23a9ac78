"""Private MariaDB and RabbitMQ servers for the full profile."""

import functools
import json
import os
import shutil
import socket
from collections.abc import Callable

from sandbox import SandboxError
from sandbox.processes import Process, Service
from sandbox.site import PASSWORD, Site

PROGRAMS = ["mariadbd", "mariadb-install-db", "rabbitmq-server", "epmd"]
DATABASES = {
    "mariadb": ["keystone", "glance", "placement", "neutron"]
    + ["nova_api", "nova_cell0", "nova_cell1"],
    "mariadb-cell2": ["nova_cell2"],
}


def program(name: str) -> str:
    # Debian's /usr/sbin/rabbitmq-server only runs the system's own broker.
    path = os.pathsep.join(["/usr/lib/rabbitmq/bin", os.environ["PATH"], "/usr/sbin"])
    found = shutil.which(name, path=path)
    if found is None:
        raise SandboxError(
            f"This profile needs {name}. On Debian or Ubuntu: apt-get install "
            + ("ovn-central" if name.startswith("ov") else "mariadb-server rabbitmq-server")
        )
    return found


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def backend(site: Site, name: str, launch: Callable[[], Process]) -> Service:
    """A server that is ready once it listens on the port that belongs to `name`."""
    return Service("backend", launch, functools.partial(listening, site.port(name)))


def _data_options(site: Site, name: str) -> list[str]:
    # One each, as a server that starts deletes every temporary table that it finds there.
    scratch = site.root / "tmp" / name
    scratch.mkdir(parents=True, exist_ok=True)
    return [
        "--no-defaults",
        f"--datadir={site.root / 'data' / name}",
        f"--tmpdir={scratch}",
        "--innodb-log-file-size=32M",
        "--innodb-file-per-table=0",
        *(["--user=root"] if os.geteuid() == 0 else []),
    ]


def start_server(site: Site, name: str, options: list[str]) -> Process:
    """Run MariaDB on the data folder of that name."""
    server = [
        f"--port={site.port(name)}",
        "--bind-address=127.0.0.1",
        "--skip-name-resolve",
        # Relative to the data folder: a socket's path may hold only 107 bytes.
        "--socket=mariadb.sock",
        "--max-connections=500",
        "--innodb-buffer-pool-size=1G",
    ]
    return site.spawn(name, [program("mariadbd"), *_data_options(site, name), *server, *options])


def start_mariadb(site: Site, name: str) -> Process:
    """A plain server, made with its account and its empty databases if it is new."""
    if not (site.root / "data" / name).exists():
        install = [program("mariadb-install-db"), *_data_options(site, name), "--skip-test-db"]
        site.spawn(f"{name}-install", install).finish()
    init = site.root / "etc" / f"{name}.sql"
    init.write_text(
        f"CREATE USER IF NOT EXISTS openstack@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        "GRANT ALL ON *.* TO openstack@'127.0.0.1';\n"
        + "".join(
            f"CREATE DATABASE IF NOT EXISTS {database} CHARACTER SET utf8mb3;\n"
            for database in DATABASES[name]
        )
    )
    return start_server(site, name, [f"--init-file={init}"])


def start_epmd(site: Site) -> Process:
    return site.spawn(
        "epmd", [program("epmd"), "-address", "127.0.0.1", "-port", site.port("epmd")]
    )


def start_rabbitmq(site: Site) -> Process:
    home = site.root / "rabbitmq"
    home.mkdir(exist_ok=True)
    vhosts = ["nova", "neutron", "cell1", "cell2"]
    rights = {"user": "openstack", "configure": ".*", "write": ".*", "read": ".*"}
    definitions = {
        "vhosts": [{"name": vhost} for vhost in vhosts],
        "users": [{"name": "openstack", "password": PASSWORD, "tags": ""}],
        "permissions": [{"vhost": vhost, **rights} for vhost in vhosts],
    }
    (home / "definitions.json").write_text(json.dumps(definitions))
    (home / "plugins").write_text("[].\n")
    (home / "rabbitmq.conf").write_text(
        f"listeners.tcp.1 = 127.0.0.1:{site.port('rabbitmq')}\n"
        "distribution.listener.interface = 127.0.0.1\n"
        f"load_definitions = {home}/definitions.json\n"
    )
    env = {
        "HOME": str(home),
        "ERL_EPMD_PORT": str(site.port("epmd")),
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "RABBITMQ_NODENAME": "sandbox@localhost",
        "RABBITMQ_DIST_PORT": str(site.port("rabbitmq-dist")),
        "RABBITMQ_CONF_ENV_FILE": str(home / "absent"),
        "RABBITMQ_CONFIG_FILE": str(home / "rabbitmq.conf"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(home / "absent.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(home / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(home / "mnesia"),
        "RABBITMQ_LOG_BASE": str(home),
        "RABBITMQ_LOGS": "-",
        # Erlang's schedulers otherwise spin while idle.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+sbwt none +sbwtdcpu none +sbwtdio none",
    }
    return site.spawn("rabbitmq", [program("rabbitmq-server")], env)
