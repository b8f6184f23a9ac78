"""Run stock Heat beside a cloud that has a database server and a message bus."""

from __future__ import annotations

import contextlib
import functools
import secrets
from collections.abc import Iterator
from pathlib import Path

from sandbox import backends, config, seed, tools
from sandbox.cloud import Cloud
from sandbox.site import PASSWORD, Site

_SERVE = (
    "import sys; port = int(sys.argv.pop()); from cheroot import wsgi;"
    "from heat.wsgi.api import application; wsgi.Server(('127.0.0.1', port), application).start()"
)


def _register(site: Site) -> str:
    """Make Heat's accounts and endpoint. Returns the id of the stacks' domain."""
    admin, url = seed.log_in(site, "admin"), site.url("keystone") + "/v3"

    def create(kind: str, **fields: object) -> str:
        return str(admin.post(f"{url}/{kind}s", json={kind: fields}).json()[kind]["id"])

    def find(kind: str, name: str) -> str:
        return str(admin.get(f"{url}/{kind}s?name={name}").json()[f"{kind}s"][0]["id"])

    user = create("user", name="heat", password=PASSWORD, domain_id="default")
    project = find("project", "service")
    admin.put(f"{url}/projects/{project}/users/{user}/roles/{find('role', 'service')}")
    domain = create("domain", name="heat")
    user = create("user", name="heat_domain_admin", password=PASSWORD, domain_id=domain)
    admin.put(f"{url}/domains/{domain}/users/{user}/roles/{find('role', 'admin')}")
    seed.register(site, "heat", "orchestration", "/v1/%(project_id)s")
    return domain


def _config(site: Site, etc: Path, domain: str) -> config.Config:
    account = config.account(site, "heat")
    return {
        "DEFAULT": {
            "use_stderr": True,
            # The broker has no virtual host for Heat, and its topics don't clash with Neutron's.
            "transport_url": site.transport_url("neutron"),
            "num_engine_workers": 1,
            "environment_dir": etc / "environment.d",
            "template_dir": etc / "templates",
            "auth_encryption_key": secrets.token_hex(16),
            "stack_user_domain_id": domain,
            "stack_domain_admin": "heat_domain_admin",
            "stack_domain_admin_password": PASSWORD,
        },
        "database": {"connection": site.database_url("heat")},
        "paste_deploy": {"api_paste_config": etc / "api-paste.ini"},
        "keystone_authtoken": {
            **account,
            "www_authenticate_uri": site.url("keystone"),
            "interface": "public",
        },
        "trustee": {k: v for k, v in account.items() if not k.startswith("project")}
        | {"user_domain_id": "default"},
        "clients_keystone": {"auth_uri": site.url("keystone")},
    }


@contextlib.contextmanager
def running(cloud: Cloud) -> Iterator[str]:
    """Yields the URL of its API."""
    site, home = cloud.site, tools.prepare("heat")
    # Where oslo.config looks by itself: the sandbox's root is each process's home.
    conf = site.root / ".heat" / "heat.conf"
    conf.parent.mkdir()
    config.write(conf, _config(site, home / "etc" / "heat", _register(site)))
    with cloud.database("keystone").begin() as connection:
        connection.exec_driver_sql("CREATE DATABASE heat CHARACTER SET utf8mb3")
    spawn = functools.partial(site.spawn, env=tools.KEEP_BYTECODE)
    spawn("heat-manage", [home / "bin" / "heat-manage", "db_sync"]).finish()
    with contextlib.ExitStack() as stack:
        engine = spawn("heat-engine", [home / "bin" / "heat-engine"])
        stack.callback(engine.stop)
        api = spawn("heat", [home / "bin" / "python", "-c", _SERVE, site.port("heat")])
        stack.callback(api.stop)
        api.wait_until(functools.partial(backends.listening, site.port("heat")))
        with cloud.database("heat").execution_options(isolation_level="AUTOCOMMIT").connect() as db:
            engine.wait_until(lambda: db.exec_driver_sql("SELECT 1 FROM service").first())
        yield site.url("heat")
