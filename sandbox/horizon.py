"""Run stock Horizon, with the plugin, in front of a cloud."""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import secrets
from collections.abc import Iterator
from pathlib import Path

from sandbox import backends, environment, tools
from sandbox.site import Site

_THEME = ("default", "Default", "themes/default")
_CACHE = "django.core.cache.backends.locmem.LocMemCache"


def release() -> str:
    """The OpenStack release that this process runs in, as --release chose it."""
    pin = f"nova=={importlib.metadata.version('nova')}"
    return next(
        name
        for name in environment.RELEASES
        if pin in (environment.PINS / f"{name}.txt").read_text().split()
    )


def prepare() -> Path:
    return tools.prepare(f"horizon-{release()}", with_checkout=True)


def _environment(site: Site, name: str, home: Path, more_settings: str) -> dict[str, str]:
    settings = {
        # The one line that enables the plugin.
        "ADD_INSTALLED_APPS": ["nova_port_lock.dashboard"],
        "OPENSTACK_KEYSTONE_URL": site.url("keystone") + "/v3",
        "OPENSTACK_ENDPOINT_TYPE": "publicURL",
        # The topology page acts through a frame, which Django's default forbids.
        "X_FRAME_OPTIONS": "SAMEORIGIN",
        "ALLOWED_HOSTS": ["127.0.0.1"],
        "SECRET_KEY": secrets.token_hex(),
        "CACHES": {"default": {"BACKEND": _CACHE}},
        "STATIC_ROOT": str(home / "static"),
        "COMPRESS_OFFLINE": True,
        "AVAILABLE_THEMES": [_THEME],
        # Or a test's own row could be on the second page.
        "API_RESULT_PAGE_SIZE": 200,
        # The fake hypervisor has no console.
        "CONSOLE_TYPE": None,
        "LOGGING": {
            "version": 1,
            "disable_existing_loggers": False,
            "handlers": {"console": {"class": "logging.StreamHandler"}},
            "root": {"handlers": ["console"], "level": "WARNING"},
        },
    }
    # Horizon imports local.local_settings, and finds this one before its own.
    package = site.root / "etc" / name / "local"
    package.mkdir(parents=True, exist_ok=True)
    (package / "__init__.py").touch()
    lines = [f"{key} = {value!r}\n" for key, value in settings.items()]
    (package / "local_settings.py").write_text("".join(lines) + more_settings)
    return {
        **tools.KEEP_BYTECODE,
        "PYTHONPATH": f"{package.parent}:{site.environment()['PYTHONPATH']}",
        "DJANGO_SETTINGS_MODULE": "openstack_dashboard.settings",
    }


@contextlib.contextmanager
def running(site: Site, name: str = "horizon", more_settings: str = "") -> Iterator[str]:
    """Yields its URL. `more_settings` goes at the end of local_settings.py."""
    home = prepare()
    python, env = home / "bin" / "python", _environment(site, name, home, more_settings)
    built = home / "static" / "built"
    if not built.exists():
        for command in (["collectstatic", "--noinput"], ["compress", "--force"]):
            site.spawn(f"{name}-{command[0]}", [python, "-m", "django", *command], env).finish()
        built.touch()
    process = site.spawn(name, [python, "-m", "sandbox.inside.horizon", site.port(name)], env)
    try:
        process.wait_until(functools.partial(backends.listening, site.port(name)))
        yield site.url(name)
    finally:
        process.stop()
