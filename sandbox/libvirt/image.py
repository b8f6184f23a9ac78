"""Build the guests' disk: Debian's cloud kernel, busybox, and the files in guest/."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sandbox import CACHE, SandboxError
from sandbox.packets.namespace import run

_FILES = Path(__file__).with_name("guest")
_KILOBYTES = 20 * 1024


def _unpack(package: str, folder: Path) -> Path:
    """Fetch a Debian package, and unpack it without installing it."""
    fetch = subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True)
    if fetch.returncode:
        raise SandboxError(f"Can't fetch {package}. Try apt-get update.\n{fetch.stderr.decode()}")
    (archive,) = folder.glob(f"{package}_*.deb")
    run("dpkg-deb", "--extract", archive, folder / package)
    return folder / package


def _kernel_package() -> str:
    words = run("apt-cache", "depends", "linux-image-cloud-amd64").split()
    if len(words) < 3:
        raise SandboxError("apt knows no linux-image-cloud-amd64. Try apt-get update.")
    return words[2]


def _pack_initrd(kernel: Path, busybox: Path, folder: Path) -> Path:
    root, initrd = folder / "root", folder / "initrd"
    shutil.copytree(_FILES, root)
    for name in ("bin", "dev", "lib", "proc", "sys"):
        (root / name).mkdir()
    shutil.copy(next(busybox.glob("**/bin/busybox")), root / "bin")
    modules = {path.stem: path for path in kernel.rglob("*.ko")}
    for line in (_FILES / "modules").read_text().splitlines():
        if not line.startswith("#"):
            shutil.copy(modules[line.split()[0]], root / "lib")
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    options = ["--create", "--format=newc", f"--directory={root}", f"--file={initrd}"]
    run("cpio", *options, script=names)
    return initrd


def _build(folder: Path) -> Path:
    kernel = _unpack(_kernel_package(), folder)
    initrd = _pack_initrd(kernel, _unpack("busybox-static", folder), folder)
    disk = folder / "disk"
    run("mkfs.vfat", "-C", disk, _KILOBYTES)
    run("syslinux", "--install", disk)
    for source, name in (
        (next(kernel.glob("boot/vmlinuz-*")), "vmlinuz"),
        (initrd, "initrd"),
        (_FILES / "syslinux.cfg", "syslinux.cfg"),
    ):
        run("mcopy", "-i", disk, source, f"::{name}")
    return disk


def prepare() -> Path:
    """The raw disk. It is built again only when its sources change."""
    sources = [Path(__file__), *sorted(_FILES.iterdir())]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    path = CACHE / f"guest-{digest[:12]}.img"
    if not path.exists():
        print(f"Building {path} (first run only)", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _build(Path(scratch)).rename(path)
    return path
