import ast
import inspect

from nova_port_lock import sdk


def test_the_sdk_declares_exactly_the_public_names_that_it_defines():
    defined = set()
    for node in ast.parse(inspect.getsource(sdk)).body:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)):
            defined.add(node.name)
        elif isinstance(node, ast.Assign):
            defined |= {target.id for target in node.targets}

    assert set(sdk.__all__) == {name for name in defined if not name.startswith("_")}
