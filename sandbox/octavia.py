"""Stock Octavia. Its servers and ports are real, but nothing talks to an amphora."""

from __future__ import annotations

import functools
import secrets
from pathlib import Path

import sqlalchemy as sa

from sandbox import SandboxError, backends, config, seed
from sandbox.processes import Process, Service
from sandbox.site import Site

_SERVE = (
    "import sys; port = int(sys.argv.pop()); from cheroot import wsgi;"
    "from octavia.wsgi.api import application;"
    "wsgi.Server(('127.0.0.1', port), application).start()"
)


def check_installed(python: Path) -> None:
    if not python.with_name("octavia-worker").exists():
        raise SandboxError("The sandbox has Octavia only on its newest release.")


def describe(site: Site, python: Path) -> dict[str, Service]:
    conf = ["--config-file", site.config("octavia")]
    api = [python, "-c", _SERVE, *conf, site.port("octavia")]
    log = site.root / "log" / "octavia-worker.log"

    def launch_worker() -> Process:
        log.unlink(missing_ok=True)
        return site.spawn("octavia-worker", [python.with_name("octavia-worker"), *conf])

    return {
        "octavia": Service(
            "octavia",
            functools.partial(site.spawn, "octavia", api),
            functools.partial(backends.listening, site.port("octavia")),
        ),
        # Until its queue exists, the bus would drop what the API sends it.
        "octavia-worker": Service(
            "octavia", launch_worker, lambda: "Starting V2 consumer" in log.read_text()
        ),
    }


def _for_amphorae(site: Site) -> dict[str, object]:
    """Make what every amphora boots with, and return the options that name it."""
    admin, images = seed.log_in(site, "admin"), site.url("glance") + "/v2/images"
    (image,) = admin.get(f"{images}?name=tiny").json()["images"]
    admin.put(f"{images}/{image['id']}/tags/amphora")
    create = functools.partial(
        seed.create, seed.log_in(site, "octavia"), site.url("neutron") + "/v2.0"
    )
    network = create("network", name="lb-mgmt")
    create("subnet", network_id=network, cidr="172.16.0.0/16", ip_version=4)
    return {
        "amp_flavor_id": "small",
        "amp_image_tag": "amphora",
        "amp_boot_network_list": network,
        "amp_secgroup_list": create("security_group", name="lb-mgmt"),
    }


def install(site: Site, python: Path) -> None:
    """Make its config and database, with the account that Kolla would give it."""
    seed.set_roles(site, "octavia", ["admin"])
    seed.register(site, "octavia", "load-balancer")
    key, certificate = (site.root / "etc" / f"octavia-ca.{end}" for end in ("key", "pem"))
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=sandbox"]
    site.spawn("octavia-ca", [*request, "-keyout", key, "-out", certificate]).finish()
    account = config.account(site, "octavia")
    own: config.Config = {
        # The broker has no virtual host for Octavia, and its topic doesn't clash with Neutron's.
        "DEFAULT": {"host": "controller", "transport_url": site.transport_url("neutron")},
        "oslo_messaging": {"topic": "octavia_prov"},
        "database": {"connection": site.database_url("octavia")},
        "service_auth": account,
        "neutron": {**account, "valid_interfaces": "public"},
        "controller_worker": {
            **_for_amphorae(site),
            "amphora_driver": "amphora_noop_driver",
            "compute_driver": "compute_nova_driver",
            "network_driver": "allowed_address_pairs_driver",
            "client_ca": certificate,
            "amp_active_wait_sec": 2,
            "amp_active_retries": 150,
        },
        "certificates": {
            "cert_manager": "noop_cert_manager",
            "ca_certificate": certificate,
            "ca_private_key": key,
        },
        "health_manager": {"heartbeat_key": secrets.token_hex(16)},
    }
    config.write(site.config("octavia"), config.merge(config.common(site, "octavia"), own))
    with sa.create_engine(site.database_url("keystone"), poolclass=sa.NullPool).begin() as server:
        server.exec_driver_sql("CREATE DATABASE octavia CHARACTER SET utf8mb3")
    manage = [python.with_name("octavia-db-manage"), "--config-file", site.config("octavia")]
    site.spawn("octavia-schema", [*manage, "upgrade", "head"]).finish()
