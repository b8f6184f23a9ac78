"""Build the virtualenvs that the sandbox runs in. Standard library only."""

import hashlib
import importlib.metadata
import os
import ssl
import subprocess
import sys
from pathlib import Path

from sandbox import CACHE, CHECKOUT, SandboxError

PINS = CHECKOUT / "sandbox" / "pins"
RELEASES = sorted(path.stem for path in PINS.glob("*.txt"))
_TOOLS = CACHE / "uv"


def _run(*argv: object) -> None:
    env = dict(os.environ)
    # uv ignores the system's trust store unless it is told where that is.
    bundle = ssl.get_default_verify_paths().cafile
    if bundle:
        env.setdefault("SSL_CERT_FILE", bundle)
    command = [str(word) for word in argv]
    if subprocess.run(command, env=env, cwd=CHECKOUT).returncode:
        raise SandboxError(f"This command failed: {' '.join(command)}")


def uv(*argv: object) -> None:
    """Run uv, which installs a release in seconds where pip takes minutes."""
    program = _TOOLS / "bin" / "uv"
    if not program.exists():
        _run(sys.executable, "-m", "venv", "--clear", _TOOLS)
        _run(_TOOLS / "bin" / "python", "-m", "pip", "install", "--quiet", "uv")
    _run(program, "--quiet", *argv)


def version(project: str, python: Path) -> str:
    """The version of a service in the virtualenv of that interpreter."""
    package = "openstack-placement" if project == "placement" else project
    folders = [str(path) for path in python.parent.parent.glob("lib/*/site-packages")]
    return next(iter(importlib.metadata.distributions(name=package, path=folders))).version


def prepare(release: str) -> Path:
    """The interpreter of a virtualenv with that release, this checkout and the test tools."""
    if release >= "2026.2" and sys.version_info < (3, 11):
        raise SandboxError(f"OpenStack {release} needs Python 3.11 or newer.")
    home = CACHE / f"{release}-py{sys.version_info.major}.{sys.version_info.minor}"
    python, stamp = home / "bin" / "python", home / "inputs"
    lists = [PINS / f"{release}.txt", CHECKOUT / "test-requirements.txt"]
    if release == RELEASES[-1]:
        # Only here: the linters' requirements conflict with the older releases' pins.
        lists.append(CHECKOUT / "lint-requirements.txt")
    inputs = b"".join(path.read_bytes() for path in (*lists, CHECKOUT / "setup.cfg"))
    digest = hashlib.sha256(inputs + bytes(CHECKOUT)).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Installing OpenStack {release} in {home} (first run only)", flush=True)
        uv("venv", "--clear", "--python", sys.executable, home)
        install = ["pip", "install", "--python", python, "--compile-bytecode"]
        uv(*install, *(f"--requirement={path}" for path in lists), "--editable", CHECKOUT)
        stamp.write_text(digest)
    return python


def with_commit(commit: str, release: str, home: Path) -> Path:
    """The interpreter of a new virtualenv with that release, and this package at that commit."""
    source, python = home / "source.tar.gz", home / "venv" / "bin" / "python"
    archive = ["git", "archive", "--prefix=source/", f"--output={source}", commit]
    if subprocess.run(archive, cwd=CHECKOUT).returncode:
        raise SandboxError(f"This clone has no commit {commit}. Try: git fetch --unshallow")
    uv("venv", "--python", sys.executable, home / "venv")
    install = ["pip", "install", "--python", python, "--compile-bytecode"]
    uv(*install, "--requirement", PINS / f"{release}.txt", source)
    return python


def running_release() -> str:
    """The OpenStack release of this interpreter."""
    pin = f"nova=={importlib.metadata.version('nova')}"
    return next(name for name in RELEASES if pin in (PINS / f"{name}.txt").read_text().split())
