"""Read the public names of a source tree, without importing it: most need a service to run in.

After a release, add its names: python -m tests.unit.released >> tests/unit/released_names.txt
"""

import ast
import configparser
from pathlib import Path

from sandbox import CHECKOUT

LIST = Path(__file__).with_name("released_names.txt")
# Declared internal when they were released.
_INTERNAL = ("nova_port_lock.neutron.guards",)
# Since 1.1, only these gain public names. Entry points start with their group, in brackets.
_GROWING = ("nova_port_lock.api:", "nova_port_lock.sdk:", "[")


def _defined(body, prefix, imported):
    for node in body:
        if isinstance(node, ast.FunctionDef):
            arguments = [*node.args.args, *node.args.kwonlyargs]
            yield f"{prefix}{node.name}"
            yield from (
                f"{prefix}{node.name}({each.arg})" for each in arguments if each.arg != "self"
            )
        elif isinstance(node, ast.ClassDef):
            yield f"{prefix}{node.name}"
            yield from _defined(node.body, f"{prefix}{node.name}.", imported)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (f"{prefix}{n.id}" for n in ast.walk(target) if isinstance(n, ast.Name))
        elif isinstance(node, ast.ImportFrom) and imported:
            yield from (f"{prefix}{each.asname or each.name}" for each in node.names)


def names(root=CHECKOUT, imported=False):
    """With `imported`, also those that a module has from another, as a name that moved does."""
    found = set()
    for path in (root / "nova_port_lock").rglob("*.py"):
        module = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        if not module.startswith(_INTERNAL):
            found |= {module, *_defined(ast.parse(path.read_text()).body, f"{module}:", imported)}
    setup = configparser.ConfigParser()
    setup.read(root / "setup.cfg")
    for group, entries in setup["options.entry_points"].items():
        found |= {f"[{group}]{line.split()[0]}" for line in entries.strip().splitlines()}
    return {name for name in found if not any(f"{mark}_" in name for mark in ".:(")}


if __name__ == "__main__":
    new = names() - set(LIST.read_text().split())
    print(*sorted(name for name in new if name.startswith(_GROWING)), sep="\n")
