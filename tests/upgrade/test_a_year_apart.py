"""Nova and Neutron are upgraded one at a time, and may skip a release."""

import pytest

from sandbox import cloud as sandbox
from tests.upgrade import story


@pytest.mark.parametrize("behind", ["nova", "neutron"])
def test_the_halves_work_together_with_one_service_a_year_behind(behind, last_years_python):
    # Always the full profile: an older Nova can't run in one process.
    with sandbox.running("full", story.STRICTEST, {behind: last_years_python}) as cloud:
        process = cloud.processes[{"nova": "nova-api", "neutron": "neutron"}[behind]]
        assert f"Loading {behind} from {last_years_python}" in process.log.read_text()

        story.assert_the_halves_work_together(cloud)
