"""The manual's steps for Kolla-Ansible work as pasted, up to where a container would start."""

import json
import re
import runpy
import shlex
import subprocess

import pytest

from nova_port_lock import api
from sandbox import CHECKOUT, config
from sandbox import cloud as sandbox
from tests.deployment.kolla import OURS, RELEASES, Kolla
from tests.support.commands import BIN, Commands
from tests.support.user import User, ok, refusal
from tests.support.waiting import eventually

MANUAL = (CHECKOUT / "docs" / "operator" / "deployment.md").read_text().replace("\\\n", "")
HOOKED = ["nova-api", "nova-conductor", "nova-compute"]
NOTIFICATIONS = "oslo_messaging_notifications"


@pytest.fixture(scope="module", params=RELEASES)
def kolla(request, tmp_path_factory):
    """A default installation, with OVN."""
    made = Kolla(tmp_path_factory.mktemp("kolla"), request.param)
    made.render(neutron_plugin_agent="ovn")
    return made


def image_name(image):
    return image.rpartition("/")[2].partition(":")[0]


def drivers(kolla, container):
    return kolla.options(container, "nova.conf")[NOTIFICATIONS]["driver"]


def test_each_container_that_is_told_to_load_us_pulls_an_image_that_was_built_with_us(
    kolla, tmp_path
):
    (command,) = re.findall(r"^ +kolla-build (.*)", MANUAL, re.M)
    arguments = shlex.split(command.replace("etc/kolla", str(OURS)))
    built = Kolla(tmp_path, kolla.release).build(arguments)
    extras = {"neutron": "neutron", "nova": "nova", "horizon": "dashboard"}
    told = kolla.given_our_config()

    for container in told:
        extra = extras[container.partition("-")[0]]
        layers = built.get(kolla.images[container], "")
        assert f'install "nova-port-lock[{extra}] @' in layers, container
    # Nor is one forgotten that runs the same program. The metadata API takes no lock.
    names = {image_name(image) for image in built}
    alike = {container for container, image in kolla.images.items() if image_name(image) in names}
    assert told == alike - {"nova-metadata"} > {"neutron-server", "horizon", *HOOKED}
    # For the watcher's unit.
    assert re.search(r"\bprocps", built[kolla.images["nova-api"]])


def test_notifications_stay_off_unless_kolla_runs_something_that_reads_them(kolla, tmp_path):
    metered = Kolla(tmp_path, kolla.release)
    metered.render(only="nova", enable_ceilometer=True)

    for container in HOOKED:
        assert drivers(kolla, container) == ["port_lock"]
        assert drivers(metered, container) == ["messagingv2", "port_lock"]
    assert drivers(kolla, "nova-scheduler") == ["noop"]


def test_horizon_gets_the_plugin(kolla, tmp_path):
    path = tmp_path / "settings.py"
    path.write_text(kolla.text("horizon", "_9999-custom-settings.py"))

    assert runpy.run_path(str(path))["ADD_INSTALLED_APPS"] == ["nova_port_lock.dashboard"]


def in_container(unit, key="ExecStart"):
    """The container, and the command that the unit runs there, as systemd reads the line."""
    text = (OURS / f"nova-port-lock-{unit}.service").read_text().replace("\\\n", "")
    words = shlex.split(re.search(rf"^{key}=-?(.*)", text, re.M)[1].replace("$$", "$"))
    assert words[:4] == ["/usr/bin/docker", "exec", "--user", "nova"]
    return words[4], words[5:]


@pytest.mark.parametrize("unit", ["sync", "watch"])
def test_the_exporter_reads_the_folder_that_the_unit_writes_to(kolla, unit):
    container, command = in_container(unit)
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
        _, command = in_container("sync")
        paths[command[command.index("--metrics-file") + 1]] = metrics = tmp_path / "metrics"
        assert commands.run(*(paths.get(word, word) for word in command)).returncode == 0
        alice.lock(after)

        for server in (before, after):
            refusal(alice.delete_port(server.port))
        clear = {"router": {"external_gateway_info": {}}}
        refusal(alice.neutron.put(f"/routers/{router}", json=clear), api.PATH_LOCKED)
        assert ok(alice.neutron.get(api.SETTINGS_PATH))[api.SETTINGS]["tag_passes"] == "owner"
        assert "nova_port_lock_locked_servers 1.0" in metrics.read_text()


def test_the_watchers_unit_stops_it_and_no_other_process(profile, tmp_path):
    """With no Docker: both commands run here, and as in a container only ExecStop signals."""
    pid, metrics = tmp_path / "pid", tmp_path / "metrics"
    with sandbox.running(profile) as cloud:
        paths = {
            "/tmp/port-lock-watch.pid": pid,
            "/etc/nova/nova.conf": cloud.site.config("nova"),
            "/var/log/kolla/nova/port-lock.prom": metrics,
            "nova-port-lock-sync": BIN / "nova-port-lock-sync",
        }

        def command(key):
            container, words = in_container("watch", key)
            assert container == "nova_api"
            return [re.sub("|".join(paths), lambda m: str(paths[m[0]]), word) for word in words]

        watcher = cloud.processes["watcher"] = cloud.site.spawn("watcher", command("ExecStart"))
        watcher.wait_until(metrics.exists)
        assert subprocess.run(command("ExecStop")).returncode == 0
        eventually(lambda: not watcher.running, timeout=30)
        watcher.finish()

        # After a restart of the container, the id may be one of nova-api's.
        pid.write_text(f"{cloud.processes['nova-api'].pid}\n")
        assert subprocess.run(command("ExecStop")).returncode != 0
        ok(User(cloud, "alice").nova.get("/servers"))
