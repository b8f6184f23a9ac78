"""Install the programs that use the cloud, each apart from the cloud's own virtualenv."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from sandbox import CACHE, CHECKOUT, SandboxError, environment

# These aren't compiled on install, as most of their files are never imported. Run them with this.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}
_OPENTOFU = ["opentofu=1.11.5", "terraform-provider-openstack=1.31.0"]


def prepare(name: str, with_checkout: bool = False) -> Path:
    """The folder of a virtualenv with the packages of sandbox/pins/tools/NAME.txt."""
    if sys.version_info < (3, 11):
        raise SandboxError(f"The sandbox's {name} needs Python 3.11 or newer.")
    home = CACHE / f"{name}-py{sys.version_info.major}.{sys.version_info.minor}"
    pins, stamp = environment.PINS / "tools" / f"{name}.txt", home / "inputs"
    digest = hashlib.sha256(pins.read_bytes() + bytes(CHECKOUT)).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Installing {name} in {home} (first run only)", flush=True)
        environment.uv("venv", "--clear", "--python", sys.executable, home)
        checkout = ["--editable", CHECKOUT] if with_checkout else []
        # Some old packages build only with the setuptools of their day.
        lists = ["--requirement", pins, "--build-constraint", pins]
        environment.uv("pip", "install", "--python", home / "bin" / "python", *lists, *checkout)
        stamp.write_text(digest)
    return home


def opentofu() -> Path:
    """A folder with bin/tofu, and with the OpenStack provider under plugins/."""
    home = CACHE / "opentofu"
    stamp = home / "inputs"
    if not stamp.exists() or stamp.read_text().split() != _OPENTOFU:
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise SandboxError("OpenTofu comes from conda-forge. Put micromamba on PATH.")
        print(f"Installing OpenTofu in {home} (first run only)", flush=True)
        shutil.rmtree(home, ignore_errors=True)
        command = [micromamba, "create", "--yes", "--quiet", "--prefix", str(home)]
        command += ["--override-channels", "--channel", "conda-forge", *_OPENTOFU]
        if subprocess.run(command).returncode:
            raise SandboxError(f"This command failed: {' '.join(command)}")
        stamp.write_text(" ".join(_OPENTOFU))
    return home
