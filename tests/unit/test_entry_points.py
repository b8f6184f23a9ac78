"""The commands and generators that the package plugs into."""

import subprocess
import sys
from pathlib import Path

import pytest

from nova_port_lock import __version__
from sandbox import CHECKOUT

# oslo-config-generator without its look-up of its own version, which fails on Python 3.9.
CONFIG_GENERATOR = """
from oslo_config import cfg, generator
conf = cfg.ConfigOpts()
generator.register_cli_opts(conf)
conf()
generator.generate(conf)
"""


def run(program, *args):
    argv = [Path(sys.executable).with_name(program), *args]
    return subprocess.run(argv, capture_output=True, text=True)


@pytest.mark.parametrize("program", ["nova-port-lock-sync", "nova-port-lock-status"])
def test_version(program):
    assert run(program, "--version").stdout == f"{__version__}\n"


@pytest.mark.parametrize(
    ("sample", "generator", "namespace"),
    [
        ("nova.conf.sample", ["python", "-c", CONFIG_GENERATOR], "nova_port_lock.nova"),
        ("neutron.conf.sample", ["python", "-c", CONFIG_GENERATOR], "nova_port_lock.neutron"),
        ("policy.yaml.sample", ["oslopolicy-sample-generator"], "nova-port-lock"),
    ],
    ids=["nova", "neutron", "policy"],
)
def test_the_samples_are_what_the_generators_print(sample, generator, namespace):
    """If this fails: tox -e samples"""
    generated = run(*generator, "--namespace", namespace).stdout

    assert "port_lock" in generated
    assert generated.split() == (CHECKOUT / "etc" / sample).read_text().split()


def test_novas_deprecation_warnings_do_not_bury_the_answer(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONWARNINGS", raising=False)

    result = run("nova-port-lock-sync", "--config-file", tmp_path / "absent.conf")

    (line,) = result.stderr.splitlines()
    assert "absent.conf" in line


def test_the_cli_loads_nothing_heavy_for_the_plugin():
    code = (
        "import sys; from openstackclient import shell\n"
        "shell.main(['help', 'server', 'lock'])\n"
        "print(*sys.modules)"
    )
    loaded = set(run("python", "-c", code).stdout.splitlines()[-1].split())

    assert "nova_port_lock.osc.commands" in loaded
    assert not loaded & {"nova", "neutron", "neutron_lib", "oslo_messaging", "sqlalchemy"}


def test_the_loader_stops_a_service_that_is_not_nova():
    code = (
        "import oslo_messaging as m; from oslo_config import cfg\n"
        "cfg.CONF([], project='cinder', default_config_files=[])\n"
        "m.Notifier(m.get_notification_transport(cfg.CONF, 'fake:/'), driver='port_lock')"
    )
    result = run("python", "-c", code)

    assert result.returncode == 1 and "for nova.conf only" in result.stderr
