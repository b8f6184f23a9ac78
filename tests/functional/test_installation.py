"""Install as operators and users do: each half alone, outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from sandbox import CHECKOUT, environment
from sandbox import cloud as sandbox
from tests.support.user import User, refusal

pytestmark = pytest.mark.any_profile

SERVING = ["cheroot", "pip", "pymysql"]


@pytest.fixture(autouse=True)
def configured():
    """These tests bring their own cloud."""


def run(*argv, **options):
    result = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The project's files, committed to a new git repository."""
    path = tmp_path_factory.mktemp("source")
    shutil.copytree(
        CHECKOUT / "nova_port_lock", path / "nova_port_lock", ignore=lambda *_: ["__pycache__"]
    )
    for name in ("LICENSE", "README.md", "pyproject.toml", "setup.cfg", "sandbox/__init__.py"):
        (path / name).parent.mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / name, path / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-C", path]
    for args in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *args)
    return path


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the sdist, so that one is complete too."""
    dist = tmp_path_factory.mktemp("dist")
    environment.uv("build", "--python", sys.executable, "--out-dir", dist, repository)
    assert len(list(dist.glob("*.tar.gz"))) == 1
    (built,) = dist.glob("*.whl")
    return built


def packages(python):
    code = "from importlib.metadata import *\nfor d in distributions():"
    code += " print(d.metadata['Name'], d.version)"
    return set(run(python, "-I", "-c", code).replace(" ", "==").split())


def virtualenv(path, *requirements):
    environment.uv("venv", "--python", sys.executable, path)
    python = path / "bin" / "python"
    pins = path / "pins.txt"
    pins.write_text("\n".join(p for p in packages(sys.executable) if "port-lock" not in p))
    environment.uv("pip", "install", "--python", python, "--constraint", pins, *requirements)
    return python


def add_to_service(python, requirement):
    """Install with pip and no constraints, which must move nothing else."""
    before = packages(python)
    run(python, "-m", "pip", "install", requirement)
    after = packages(python)
    assert before < after
    assert [name.partition("==")[0] for name in after - before] == ["nova-port-lock"]
    return {name.partition("==")[0] for name in after}


def test_the_wheel_has_the_migrations_and_no_sandbox(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    versions = CHECKOUT / "nova_port_lock" / "neutron" / "db" / "migrations" / "versions"

    assert {str(p.relative_to(CHECKOUT)) for p in versions.iterdir() if p.is_file()} < set(names)
    assert all(name.startswith("nova_port_lock") for name in names)


@pytest.mark.long
def test_the_main_job_with_each_half_in_its_own_environment(wheel, repository, tmp_path, profile):
    nova = virtualenv(tmp_path / "nova", "nova", *SERVING)
    # Neutron 29 imports eventlet without declaring it.
    neutron = virtualenv(tmp_path / "neutron", "neutron", "eventlet", *SERVING)
    cli = virtualenv(tmp_path / "cli", f"{wheel}[cli]")
    assert "neutron" not in add_to_service(nova, f"{wheel}[nova]")
    assert "nova" not in add_to_service(
        neutron, f"nova-port-lock[neutron] @ git+file://{repository}"
    )
    assert not {"nova", "neutron"} & {name.partition("==")[0] for name in packages(cli)}

    with sandbox.running(profile, pythons={"nova": nova, "neutron": neutron}) as cloud:
        alice, admin = User(cloud, "alice"), User(cloud, "admin")
        where = {
            "cwd": tmp_path,
            "env": cloud.site.environment() | cloud.client_environment("admin"),
        }
        fresh = tmp_path / "fresh.conf"
        fresh.write_text(f"[database]\nconnection = sqlite:///{tmp_path}/fresh.sqlite\n")
        manage = [neutron.with_name("neutron-db-manage"), "--config-file", fresh]
        run(*manage, "--subproject", "nova-port-lock", "upgrade", "heads", **where)
        assert b"CREATE TABLE port_locks" in (tmp_path / "fresh.sqlite").read_bytes()

        server = alice.boot()
        alice.lock(server, "installed")
        refusal(alice.delete_port(server.port))
        run(cli.with_name("openstack"), "port", "lock", "delete", server.name, **where)
        sync = [nova.with_name("nova-port-lock-sync"), "--config-file", cloud.site.config("nova")]
        assert json.loads(run(*sync, "--json", **where))["added"] == 1
        refusal(admin.delete_port(server.port))
        admin.delete(server)
        admin.assert_nothing_left(server)

    misplaced = subprocess.run([neutron.with_name(sync[0].name)], capture_output=True, text=True)
    assert misplaced.returncode == 2 and "Nova is not installed here" in misplaced.stderr
