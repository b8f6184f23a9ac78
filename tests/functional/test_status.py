"""nova-port-lock-status upgrade check."""

import json

import pytest

from nova_port_lock import __version__
from sandbox import config
from tests.support import configs
from tests.support.user import ok

pytestmark = pytest.mark.any_profile

CHECKS = [
    "Nova release",
    "Loader",
    "Neutron extension",
    "Service role",
    "Service tokens",
    "Locked servers",
    "Neutron's Nova account",
    "Options",
]


def problems(commands, status, config_args=None, env=None):
    args = ["upgrade", "check", "--json", *(config_args or commands.config_args())]
    result = commands.run("nova-port-lock-status", *args, env=env)
    assert result.returncode == status, result
    checks = json.loads(result.stdout)["checks"]
    assert [check["check"] for check in checks] == CHECKS
    return {check["check"]: check["details"] for check in checks if check["result"]}


def test_every_check_passes_once_no_locked_server_lacks_its_lock(locked, admin, commands):
    ok(admin.neutron.delete(f"/port-locks/{locked.id}"))
    found = problems(commands, 2)
    assert found.keys() == {"Locked servers"}
    assert "Run nova-port-lock-sync" in found["Locked servers"]

    assert commands.sync().returncode == 0

    table = commands.run("nova-port-lock-status", *commands.config_args(), "upgrade", "check")
    assert (table.returncode, table.stdout.count("Result: Success")) == (0, len(CHECKS))
    assert f"nova-port-lock {__version__}, " in table.stdout


def details(commands, check):
    result = commands.run(
        "nova-port-lock-status", "upgrade", "--json", "check", *commands.config_args()
    )
    assert result.returncode == 0, result
    return {each["check"]: each["details"] for each in json.loads(result.stdout)["checks"]}[check]


def test_a_staged_rollout_is_shown_and_changes_no_exit_code(commands, neutron):
    assert commands.sync().returncode == 0
    usual = details(commands, "Neutron extension")
    pilot = "a1" * 16
    staging = {"port_protection": "audit", "path_protection": "audit", "tag_passes": "all"}
    with neutron.options(enforced_projects=pilot, **staging):
        staged = details(commands, "Neutron extension")

    assert "in_use_protection = off" in usual and "port_protection = enforce," in usual
    assert not any(word in usual for word in ("admin's lock", "enforced_projects", "until"))
    assert f"enforced_projects = {pilot}" in staged and "only audited" in staged
    assert "until port_protection = enforce" in staged and "until path_protection" in staged
    assert "passes an admin's lock too" in staged


def test_a_misspelt_option_of_either_half_is_a_warning(commands, neutron):
    assert commands.sync().returncode == 0
    args = commands.config_args({"port_lock": {"on-failure": "warn"}})

    with neutron.options(**{"path-protection": "off"}):
        found = problems(commands, 1, args)

    assert found.keys() == {"Options"}
    in_nova, in_neutron = found["Options"].split("neutron.conf: ")
    assert "mean 'on_failure'?" in in_nova and "mean 'path_protection'?" in in_neutron


def test_each_failure_names_its_fix(commands, cloud, tmp_path):
    future_nova = tmp_path / "nova-99.0.0.dist-info"
    future_nova.mkdir()
    (future_nova / "METADATA").write_text("Name: nova\nVersion: 99.0.0\n")
    broken = config.merge(
        configs.NO_SERVICE_TOKENS, {"neutron": config.account(cloud.site, "admin", "admin")}
    )
    path = cloud.write_config(
        "nova",
        config.merge(broken, {"oslo_messaging_notifications": {"driver": "noop,port_lock"}}),
        tmp_path / "nova.conf",
    )

    found = problems(commands, 2, ["--config-file", path], env={"PYTHONPATH": str(tmp_path)})

    assert "Nova 99.0.0 is not supported" in found["Nova release"]
    assert "a line of its own: driver = port_lock" in found["Loader"]
    assert "openstack role add" in found["Service role"]
    assert "send_service_user_token" in found["Service tokens"]


@pytest.mark.cloud(nova=configs.STOCK_NOVA)
def test_a_nova_without_the_loader_is_a_warning_as_watch_may_stand_in(commands):
    assert commands.sync().returncode == 0
    assert "driver = port_lock" in problems(commands, 1)["Loader"]


@pytest.mark.cloud(neutron=config.STOCK_NEUTRON)
def test_a_neutron_without_the_extension_fails(commands):
    found = problems(commands, 2)

    for check in ("Neutron extension", "Locked servers", "Neutron's Nova account", "Options"):
        assert "service_plugins" in found[check]


@pytest.mark.parametrize(
    ("mode", "account", "cause", "usual_status"),
    [
        ("off", {"username": "bob", "project_name": "lab"}, "needs the admin role", 0),
        ("enforce", {"password": "wrong"}, "401", 2),
    ],
)
def test_an_account_that_in_use_protection_cannot_use_fails_if_that_is_enforced_or_strict(
    cloud, commands, mode, account, cause, usual_status
):
    assert commands.sync().returncode == 0
    options = {"nova": account, "port_lock": {"in_use_protection": mode}}
    with cloud.extra_api("blind", "neutron", options) as url:
        args = commands.config_args({"neutron": {"endpoint_override": url}})
        usual = problems(commands, usual_status, args)
        strict = problems(commands, 2, [*args, "--strict"])

    assert strict.keys() == {"Neutron's Nova account"} and cause in str(strict)
    assert usual.keys() == (strict.keys() if usual_status else set())


def test_the_release_check_covers_the_hook_in_novas_api(commands, changed_upstream):
    changed_upstream("nova.api.openstack.wsgi", "module.Resource.dispatch = lambda self: None")

    assert "Resource.dispatch takes (self)" in problems(commands, 2)["Nova release"]
