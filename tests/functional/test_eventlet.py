"""The sandbox runs each API as its release does by default, so the hooks meet eventlet too."""

import pytest

# The last major versions whose API chooses eventlet by itself.
LAST_WITH_EVENTLET = {"nova": 32, "neutron": 25}


@pytest.mark.parametrize(("project", "process"), [("nova", "nova-api"), ("neutron", "neutron")])
def test_an_api_runs_on_the_threads_that_its_release_chooses(cloud, project, process):
    kind = "green" if cloud.major_version(project) <= LAST_WITH_EVENTLET[project] else "native"

    assert f"Serving on {kind} threads" in cloud.processes[process].log.read_text()
