"""The manual's steps for Kolla-Ansible work as pasted, up to where a container would start."""

import json
import re
import runpy
import shlex

import pytest

from nova_port_lock import api
from sandbox import CHECKOUT, config
from sandbox import cloud as sandbox
from tests.deployment.kolla import OURS, Kolla
from tests.support.commands import Commands
from tests.support.user import User, ok, refusal

MANUAL = (CHECKOUT / "docs" / "operator" / "deployment.md").read_text().replace("\\\n", "")
HOOKED = ["nova-api", "nova-conductor", "nova-compute"]
NOTIFICATIONS = "oslo_messaging_notifications"


@pytest.fixture(scope="module")
def kolla(tmp_path_factory):
    """A default installation, with OVN."""
    made = Kolla(tmp_path_factory.mktemp("kolla"))
    made.render(neutron_plugin_agent="ovn")
    return made


def drivers(kolla, container):
    return kolla.options(container, "nova.conf")[NOTIFICATIONS]["driver"]


def test_each_container_that_is_told_to_load_us_pulls_an_image_that_was_built_with_us(
    kolla, tmp_path
):
    (command,) = re.findall(r"^ +kolla-build (.*)", MANUAL, re.M)
    built = Kolla(tmp_path).build(shlex.split(command.replace("etc/kolla", str(OURS))))
    extras = {"neutron-server": "neutron", "horizon": "dashboard", **dict.fromkeys(HOOKED, "nova")}

    for container, extra in extras.items():
        assert f'install "nova-port-lock[{extra}] @' in built[kolla.images[container]], container
    nova = [name for name in kolla.images if re.match("nova-(?!libvirt|ssh|metadata)", name)]
    assert {name for name in nova if "port_lock" in drivers(kolla, name)} == set(HOOKED)


def test_notifications_stay_off_unless_kolla_runs_something_that_reads_them(kolla, tmp_path):
    metered = Kolla(tmp_path)
    metered.render(enable_ceilometer=True)

    for container in HOOKED:
        assert drivers(kolla, container) == ["port_lock"]
        assert drivers(metered, container) == ["messagingv2", "port_lock"]
    assert drivers(kolla, "nova-scheduler") == ["noop"]


def test_horizon_gets_the_plugin(kolla, tmp_path):
    path = tmp_path / "settings.py"
    path.write_text(kolla.text("horizon", "_9999-custom-settings.py"))

    assert runpy.run_path(str(path))["ADD_INSTALLED_APPS"] == ["nova_port_lock.dashboard"]


def scheduled_sync():
    """The container, and the command that the unit runs there."""
    unit = (OURS / "nova-port-lock-sync.service").read_text()
    words = shlex.split(re.search(r"^ExecStart=(.*)", unit.replace("\\\n", ""), re.M)[1])
    start = words.index("nova-port-lock-sync")
    return words[start - 1], words[start:]


def test_the_exporter_reads_the_folder_that_the_scheduled_sync_writes_to(kolla):
    container, command = scheduled_sync()
    folder = command[command.index("--metrics-file") + 1].rpartition("/")[0]
    exporter = json.loads(kolla.text("prometheus-node-exporter", "config.json"))["command"]

    assert f"--collector.textfile.directory={folder}" in exporter.split()
    assert container.replace("_", "-") in HOOKED


def test_a_cloud_with_the_rendered_options_protects_a_server_that_was_locked_before(
    kolla, profile, tmp_path
):
    neutron = kolla.options("neutron-server", "neutron.conf")
    nova = kolla.options("nova-compute", "nova.conf")
    assert "port_lock" not in neutron and "port_lock" not in nova
    # The sandbox names its own kind of router.
    (plugins,) = neutron["DEFAULT"]["service_plugins"]
    rendered = {
        "neutron": {"DEFAULT": {"service_plugins": plugins.replace("ovn-router", "router")}},
        "nova": {
            NOTIFICATIONS: {"driver": nova[NOTIFICATIONS]["driver"]},
            "service_user": {
                "send_service_user_token": nova["service_user"]["send_service_user_token"]
            },
        },
    }
    stock = {"nova": config.STOCK_NOVA, "neutron": config.STOCK_NEUTRON}
    with sandbox.running(profile, stock, table=False) as cloud:
        alice, commands = User(cloud, "alice"), Commands(cloud)
        network, router = alice.routed_network()
        before, after = (alice.boot([{"uuid": network}]) for _ in range(2))
        alice.lock(before)

        # As the image's start script does in the bootstrap container.
        assert len({tuple(each) for each in kolla.migrated.values()}) == 1
        for subproject in kolla.migrated["neutron_bootstrap_services"]:
            where = ["--config-file", cloud.site.config("neutron"), "--subproject", subproject]
            assert commands.run("neutron-db-manage", *where, "upgrade", "head").returncode == 0
        cloud.configure(**rendered)
        paths = {"/etc/nova/nova.conf": cloud.site.config("nova")}
        _, command = scheduled_sync()
        paths[command[command.index("--metrics-file") + 1]] = metrics = tmp_path / "metrics"
        assert commands.run(*(paths.get(word, word) for word in command)).returncode == 0
        alice.lock(after)

        for server in (before, after):
            refusal(alice.delete_port(server.port))
        clear = {"router": {"external_gateway_info": {}}}
        refusal(alice.neutron.put(f"/routers/{router}", json=clear), api.PATH_LOCKED)
        assert ok(alice.neutron.get(api.SETTINGS_PATH))[api.SETTINGS]["tag_passes"] == "owner"
        assert "nova_port_lock_locked_servers 1.0" in metrics.read_text()
