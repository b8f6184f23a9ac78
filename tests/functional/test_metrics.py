"""nova-port-lock-sync --metrics-file, from cron."""

import re

import pytest
import yaml
from prometheus_client import parser

from sandbox import CHECKOUT
from tests.support.user import ok

pytestmark = pytest.mark.any_profile

LAST = "nova_port_lock_last_complete_pass_timestamp_seconds"


def read(path):
    families = parser.text_string_to_metric_families(path.read_text())
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_failed_pass_shows_its_error_and_keeps_the_time_of_the_last_good_one(
    locked, admin, neutron, commands, tmp_path
):
    path = tmp_path / "port-lock.prom"
    ok(admin.neutron.delete(f"/port-locks/{locked.id}"))
    report = commands.sync_json("--metrics-file", path)
    good = read(path)
    with neutron.fault("/port-lock-settings", "error"):
        assert commands.sync("--metrics-file", path).returncode == 3

    assert report["added"] and good[LAST]
    assert good == {
        LAST: good[LAST],
        "nova_port_lock_locked_servers": report["locked"],
        "nova_port_lock_changes add": report["added"],
        "nova_port_lock_changes update": report["updated"],
        "nova_port_lock_changes release": report["released"],
        "nova_port_lock_unverified_locks": 0,
        "nova_port_lock_unheld_ports": 0,
        "nova_port_lock_errors": 0,
    }
    assert (read(path)[LAST], read(path)["nova_port_lock_errors"]) == (good[LAST], 1)
    assert list(tmp_path.iterdir()) == [path]

    (group,) = yaml.safe_load((CHECKOUT / "etc" / "alerts.yaml").read_text())["groups"]
    used = {name for rule in group["rules"] for name in re.findall(r"nova_\w+", rule["expr"])}
    assert used and used <= {name.split()[0] for name in good}


def test_it_does_not_overwrite_another_file(commands, tmp_path):
    path = tmp_path / "node.prom"
    path.write_text("node_other 1\n")

    result = commands.sync("--metrics-file", path)

    assert result.returncode == 2 and "a file of its own" in result.stderr
    assert path.read_text() == "node_other 1\n"
