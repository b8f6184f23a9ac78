"""Each service's configuration."""

import json
from collections.abc import Mapping
from pathlib import Path

from sandbox.site import PASSWORD, REGION, Site

# A list repeats its option, and None leaves it out.
Config = Mapping[str, Mapping[str, object]]

_PLUGINS = "router,trunk,qos,port_forwarding"
_FIREWALL_PARTS = ("firewall_group", "firewall_policy", "firewall_rule")

# The line that switches each half off.
STOCK_NOVA: Config = {"oslo_messaging_notifications": {"driver": None}}
STOCK_NEUTRON: Config = {"DEFAULT": {"service_plugins": _PLUGINS}}
# Nova as the README installs it, without the tests' long timeout.
DEFAULT_NOVA: Config = {"port_lock": {"timeout": None}}


def merge(*configs: Config) -> Config:
    merged: dict[str, dict[str, object]] = {}
    for config in configs:
        for section, options in config.items():
            merged.setdefault(section, {}).update(options)
    return merged


def write(path: Path, config: Config) -> None:
    lines = []
    for section, options in config.items():
        if all(value is None for value in options.values()):
            continue
        lines.append(f"[{section}]")
        for name, value in options.items():
            values = value if isinstance(value, list) else [value]
            lines += [f"{name} = {each}" for each in values if each is not None]
        lines.append("")
    path.write_text("\n".join(lines))


def account(site: Site, user: str, project: str = "service") -> dict[str, str]:
    return {
        "auth_type": "password",
        "auth_url": site.url("keystone") + "/v3",
        "username": user,
        "password": PASSWORD,
        "project_name": project,
        "user_domain_name": "Default",
        "project_domain_name": "Default",
    }


def common(site: Site, user: str) -> Config:
    return {
        "DEFAULT": {"use_stderr": True},
        "oslo_concurrency": {"lock_path": site.root / "tmp"},
        "keystone_authtoken": {
            **account(site, user),
            "www_authenticate_uri": site.url("keystone"),
            "interface": "public",
            "service_token_roles_required": True,
        },
    }


def keystone(site: Site) -> Config:
    return {
        "DEFAULT": {"use_stderr": True},
        "database": {"connection": site.database_url("keystone")},
        "cache": {"enabled": True, "backend": "oslo_cache.dict"},
        "identity": {"password_hash_rounds": 4},
        "token": {"expiration": 86400},
        "fernet_tokens": {"key_repository": site.root / "data" / "keys"},
        "fernet_receipts": {"key_repository": site.root / "data" / "keys"},
        "credential": {"key_repository": site.root / "data" / "credential-keys"},
    }


def glance(site: Site) -> Config:
    own: Config = {
        "DEFAULT": {"enabled_backends": "file:file"},
        "database": {"connection": site.database_url("glance")},
        "paste_deploy": {"flavor": "keystone"},
        "glance_store": {"default_backend": "file"},
        "file": {"filesystem_store_datadir": site.root / "images"},
        "os_glance_staging_store": {"filesystem_store_datadir": site.root / "staging"},
        "os_glance_tasks_store": {"filesystem_store_datadir": site.root / "tasks"},
        "image_format": {"require_image_format_match": False},
    }
    return merge(common(site, "glance"), own)


def placement(site: Site) -> Config:
    own: Config = {"placement_database": {"connection": site.database_url("placement")}}
    return merge(common(site, "placement"), own)


def neutron(site: Site) -> Config:
    own: Config = {
        "DEFAULT": {
            "core_plugin": "ml2",
            "service_plugins": f"{_PLUGINS},port_lock",
            "transport_url": site.transport_url("neutron"),
            "dhcp_agent_notification": False,
            "router_auto_schedule": False,
            "dns_domain": "sandbox.test.",
            "external_dns_driver": "sandbox",
        },
        "database": {"connection": site.database_url("neutron")},
        "ml2": {
            "type_drivers": "local,flat",
            # The trunk plugin loads only beside a driver that it knows.
            "mechanism_drivers": "sandbox,openvswitch",
            "extension_drivers": "port_security,dns,qos,tag_ports_during_bulk_creation",
        },
        "nova": account(site, "neutron"),
        "quotas": {
            f"quota_{resource}": -1
            for resource in ("network", "subnet", "port", "router", "floatingip", "security_group")
        }
        | {f"quota_{name}": -1 for name in ("security_group_rule", *_FIREWALL_PARTS)},
    }
    return merge(common(site, "neutron"), own)


def nova(site: Site) -> Config:
    policy = site.root / "etc" / "nova-policy.yaml"
    policy.write_text(json.dumps({"compute:servers:resize:cross_cell": "role:admin"}))
    own: Config = {
        "DEFAULT": {
            "host": "controller" if site.full else "compute1",
            "my_ip": "127.0.0.1",
            "state_path": site.root / "tmp",
            "transport_url": site.transport_url("nova"),
            "compute_driver": "sandbox.Hypervisor",
            "vif_plugging_timeout": 0,
            "vif_plugging_is_fatal": False,
            "initial_ram_allocation_ratio": 10,
            # A compute that has just restarted has yet to send a heartbeat.
            "service_down_time": 86400,
        },
        "oslo_messaging_notifications": {"driver": "port_lock"},
        # Tests hold a hook's request while they do slow work, on a busy machine too.
        "port_lock": {"timeout": 100},
        "api_database": {"connection": site.database_url("nova_api")},
        "database": {"connection": site.database_url("nova_cell0" if site.full else "nova_cell1")},
        "neutron": {**account(site, "nova"), "region_name": REGION},
        "placement": account(site, "nova"),
        "service_user": {**account(site, "nova"), "send_service_user_token": True},
        "oslo_policy": {"policy_file": policy},
        "compute": {"consecutive_build_service_disable_threshold": 0},
        "conductor": {"workers": 1},
        "scheduler": {"workers": 1},
        "filter_scheduler": {"track_instance_changes": False, "build_failure_weight_multiplier": 0},
        "quota": {"instances": -1, "cores": -1, "ram": -1},
        "vnc": {"enabled": False},
    }
    # Between real hosts, a resize would copy the disk by SSH.
    resizing: Config = {"DEFAULT": {"allow_resize_to_same_host": True}}
    return merge(common(site, "nova"), own, resizing if site.profile == "libvirt" else {})


def nova_in_cell(site: Site, cell: str, host: str) -> Config:
    """What a cell's conductor or compute reads on top of nova.conf."""
    state = site.root / "hosts" / host
    state.mkdir(parents=True, exist_ok=True)
    return {
        "DEFAULT": {
            "host": host,
            "state_path": state,
            "transport_url": site.transport_url(cell),
            # Deletes stay hard until an API sets this too.
            "reclaim_instance_interval": 3600,
        },
        "database": {"connection": site.database_url(f"nova_{cell}")},
    }


SERVICES = {
    "keystone": keystone,
    "glance": glance,
    "placement": placement,
    "neutron": neutron,
    "nova": nova,
}
