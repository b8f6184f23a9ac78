import ast
import inspect

import pytest

from nova_port_lock import api, sdk


@pytest.mark.parametrize("module", [api, sdk], ids=["api", "sdk"])
def test_a_public_module_declares_exactly_the_public_names_that_it_defines(module):
    defined = set()
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)):
            defined.add(node.name)
        elif isinstance(node, ast.Assign):
            defined |= {target.id for target in node.targets}

    assert set(module.__all__) == {name for name in defined if not name.startswith("_")}
