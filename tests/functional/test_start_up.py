"""A service that can't protect ports stops, and says why."""

import re

import pytest

from nova_port_lock import __version__
from sandbox import SandboxError

pytestmark = pytest.mark.any_profile


def start_failure(cloud, project, overrides):
    with pytest.raises(SandboxError) as failure, cloud.extra_api("broken", project, overrides):
        pass
    message = str(failure.value)
    assert "broken exited with status 1" in message
    return message.splitlines()[-1]


def test_neutron_without_its_table_names_the_migration(cloud):
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql("ALTER TABLE port_locks RENAME TO port_locks_away")
    try:
        message = start_failure(cloud, "neutron", {})
    finally:
        with cloud.database("neutron").begin() as connection:
            connection.exec_driver_sql("ALTER TABLE port_locks_away RENAME TO port_locks")

    assert message.endswith("neutron-db-manage --subproject nova-port-lock upgrade heads")


@pytest.mark.parametrize(
    ("project", "option", "choices"),
    [
        ("neutron", "in_use_protection", "[off, audit, enforce]"),
        ("nova", "on_failure", "[fail, warn]"),
    ],
)
def test_a_wrong_value_lists_the_right_ones(cloud, project, option, choices):
    message = start_failure(cloud, project, {"port_lock": {option: "yes"}})

    assert option in message and choices in message


def test_an_empty_number_is_a_wrong_value(cloud):
    message = start_failure(cloud, "neutron", {"port_lock": {"waiver_retention_days": ""}})

    assert "waiver_retention_days is empty" in message


def test_a_misspelt_option_or_writable_attribute_is_reported(cloud):
    options = {"port_lock": {"writable_attributes": "name,security_group", "tag-passes": "all"}}
    with cloud.extra_api("misspelt", "neutron", options):
        log = (cloud.site.root / "log" / "misspelt.log").read_text()

    (line,) = [line for line in log.splitlines() if "which is not an attribute" in line]
    assert "'security_group'" in line and "Did you mean 'security_groups'?" in line
    assert re.search("'tag-passes'.* Did you mean 'tag_passes'", log)


def test_nova_logs_a_misspelt_option_with_the_nearest_name(cloud):
    with cloud.extra_api("mistyped", "nova", {"port_lock": {"time_out": 5}}):
        log = (cloud.site.root / "log" / "mistyped.log").read_text()

    assert "has no option 'time_out', so that line has no effect. Did you mean 'timeout'?" in log


def test_a_nova_whose_hooked_method_differs_stops(cloud, changed_upstream):
    changed_upstream("nova.compute.api", "module.API.lock = lambda self, context, server: None")

    message = start_failure(cloud, "nova", {})

    assert "nova.compute.api:API.lock takes (self, context, server), not (" in message


def test_a_neutron_whose_hooked_method_differs_stops(cloud, changed_upstream):
    changed_upstream("neutron.services.trunk.plugin", "del module.TrunkPlugin.remove_subports")

    assert "trunk plugin.remove_subports is missing" in start_failure(cloud, "neutron", {})


def test_a_neutron_that_would_ignore_the_condition_of_a_delete_stops(cloud, changed_upstream):
    changed_upstream(
        "neutron.pecan_wsgi.controllers.resource",
        "module.ItemController.delete = lambda self: self.plugin.delete(self.item)",
    )

    assert "delete doesn't use plugin_deleter" in start_failure(cloud, "neutron", {})


def test_each_process_logs_its_version_and_modes_once(cloud):
    modes = {"nova": "on_failure = fail", "neutron": "in_use_protection = off, path_protection"}
    for project, mode in modes.items():
        for name in cloud.names(project):
            process = cloud.processes[name]
            mine = rf"^.* {process.pid} INFO nova_port_lock\..* (?:hooks|guards) loaded.*$"
            (line,) = re.findall(mine, process.log.read_text(errors="replace"), re.MULTILINE)
            assert f"] nova-port-lock {__version__}: " in line and mode in line
