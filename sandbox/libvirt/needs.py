"""What the libvirt profile needs from this machine, and the Python bindings that it builds."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from sandbox import CACHE, SandboxError, environment
from sandbox.packets import switch
from sandbox.packets.namespace import run

# Not libvirt-daemon-system, which would start a daemon and a network on the machine itself.
_PACKAGES = [
    *("mariadb-server", "rabbitmq-server", "openvswitch-switch", "ovn-central", "ovn-host"),
    *("iproute2", "ethtool", "busybox", "iputils-ping"),
    *("libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-clients"),
    *("qemu-system-x86", "qemu-utils"),
    # To build the bindings and the image.
    *("libvirt-dev", "pkg-config", "gcc", "libc6-dev", "cpio", "syslinux", "mtools", "dosfstools"),
]


def _installed() -> set[str]:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    try:
        lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    except FileNotFoundError:
        raise SandboxError("The libvirt profile runs on Debian only.") from None
    return {line.split()[1] for line in lines if line.startswith("installed ")}


def check_host() -> None:
    """Fail, with the fix, unless this machine can run the profile."""
    installed = _installed()
    missing = [package for package in _PACKAGES if package not in installed]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append("python3-dev")
    if missing:
        raise SandboxError(
            "The libvirt profile needs more packages: apt-get install --no-install-recommends "
            + " ".join(missing)
        )
    switch.check_host({})


def bindings(python: Path) -> Path:
    """A folder with libvirt-python, of this machine's libvirt version, for that interpreter.

    It stays out of the virtualenv, which the other profiles share.
    """
    version = run("pkg-config", "--modversion", "libvirt").strip()
    tag = run(str(python), "-c", "import sys; print(sys.implementation.cache_tag)").strip()
    folder = CACHE / f"libvirt-python-{version}-{tag}"
    if not folder.exists():
        print(f"Building libvirt-python in {folder} (first run only)", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, "bindings")
            where = ["--python", python, "--target", draft]
            environment.uv("pip", "install", *where, f"libvirt-python=={version}")
            draft.rename(folder)
    return folder
