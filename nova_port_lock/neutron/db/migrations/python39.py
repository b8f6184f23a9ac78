"""Let alembic load our revisions on Python 3.9.

Revision c27a8e51d3f6 has `str | None` in a signature, which 3.9 can't evaluate. It is released, so
it can't gain the `__future__` import. Delete this module when Python 3.9 is dropped.
"""

import __future__

import types
from pathlib import Path

from alembic import util

_VERSIONS = Path(__file__).resolve().with_name("versions")


def postpone_annotations() -> None:
    """Compile our revisions, and no one else's, as if they had that import."""
    load = util.load_python_file

    def load_python_file(dir_: str, filename: str) -> types.ModuleType:
        path = Path(dir_, filename)
        if path.parent.resolve() != _VERSIONS:
            return load(dir_, filename)
        module = types.ModuleType(path.stem)
        module.__file__ = str(path)
        flags = __future__.annotations.compiler_flag
        exec(compile(path.read_bytes(), path, "exec", flags), vars(module))
        return module

    util.load_python_file = load_python_file  # type: ignore[assignment]
