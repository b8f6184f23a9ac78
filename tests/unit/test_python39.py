"""The released revision loads on Python 3.9. There, test_schema.py runs it too."""

import pytest
from alembic import script, util

from nova_port_lock.neutron.db.migrations import python39


@pytest.fixture(autouse=True)
def postponed(monkeypatch):
    # So that alembic's own function comes back after the test.
    monkeypatch.setattr(util, "load_python_file", util.load_python_file)
    python39.postpone_annotations()


def test_the_annotations_of_our_revisions_are_not_evaluated():
    location = util.coerce_resource_to_filename("nova_port_lock.neutron.db:migrations")

    module = script.ScriptDirectory(location).get_revision("c27a8e51d3f6").module

    assert module._collation_in_ports.__annotations__["return"] == "str | None"


def test_other_projects_revisions_load_as_before(tmp_path):
    (tmp_path / "theirs.py").write_text("def upgrade() -> int: ...")

    module = util.load_python_file(str(tmp_path), "theirs.py")

    assert module.upgrade.__annotations__["return"] is int
