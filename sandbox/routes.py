"""The writing routes of the installed Neutron and Nova. It takes seconds, and needs no cloud."""

from __future__ import annotations

import importlib.metadata
import json
import shutil
import sys
from pathlib import Path

from sandbox import cloud, config, ovn
from sandbox.config import Config
from sandbox.site import Site

_FOR_NEUTRONS_TESTS = {"dummy", "loki"}
# A Neutron has one kind of router, and these plugins need the one or the other.
_NEED_AGENTS = {"conntrack_helper", "ndp_proxy"}
_NEED_OVN = {"ovn-bgp", "evpn"}


def service_plugins(on_ovn: bool) -> list[str]:
    """All that Neutron ships and that can run together. ovn.adapt gives the first OVN's name."""
    shipped = {
        point.name
        for point in importlib.metadata.distribution("neutron").entry_points
        if point.group == "neutron.service_plugins"
    }
    wanted = shipped - _FOR_NEUTRONS_TESTS - (_NEED_AGENTS if on_ovn else _NEED_OVN)
    return ["router", *sorted(wanted - {"router", "ovn-router"})]


def _neutron(site: Site, on_ovn: bool) -> Config:
    own: Config = {
        "DEFAULT": {
            "service_plugins": ",".join(service_plugins(on_ovn)),
            "auth_strategy": "noauth",
            "api_paste_config": Path(sys.prefix, "etc", "neutron", "api-paste.ini"),
        },
        "placement": config.account(site, "neutron"),
    }
    settings = config.merge(config.neutron(site), own)
    return ovn.adapt(site, settings) if on_ovn else settings


def _list(project: str, on_ovn: bool = False) -> set[str]:
    site = Site(cloud.new_root(), "embedded")
    try:
        conf, output = site.config(project), site.root / "routes.json"
        config.write(conf, _neutron(site, on_ovn) if project == "neutron" else config.nova(site))
        argv = [sys.executable, "-m", "sandbox.inside.routes", project, output, conf]
        site.spawn(project, argv, {"ASGI_WORKERS": "1"}).finish()
        return set(json.loads(output.read_text()))
    finally:
        shutil.rmtree(site.root)


def of_neutron(on_ovn: bool) -> set[str]:
    """Such as "PUT /routers/{id}/add_extraroutes", with every plugin for that kind of router."""
    return _list("neutron", on_ovn)


def of_nova() -> set[str]:
    """Such as "DELETE /servers/{id}" and "POST /servers/{id}/action reboot"."""
    return _list("nova")
