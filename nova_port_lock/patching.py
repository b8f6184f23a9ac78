"""Wrap an upstream function, but only if it is the one that we know."""

import dataclasses
import functools
import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping
from typing import Any


class UnsupportedUpstream(Exception):
    def __init__(self, difference: str) -> None:
        super().__init__(
            f"{difference}. This release of nova-port-lock can't protect ports here: "
            "install one that supports this OpenStack release, or remove port_lock "
            "from the service's configuration."
        )


def resolve(path: str) -> object:
    """Import `module` or `module:Class`."""
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise UnsupportedUpstream(f"{path} is missing ({error})") from error


@dataclasses.dataclass(frozen=True)
class Call:
    """One call of a wrapped function."""

    arguments: Mapping[str, Any]
    # Runs upstream's code with what the caller passed. A keyword replaces that argument.
    proceed: Callable[..., Any]

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]


Wrapper = Callable[[Call], Any]


@dataclasses.dataclass(frozen=True)
class Target:
    """An upstream function, and the parameters that we expect it to have."""

    # Names the class, module or plugin that has it. Each half's upstream.find_owner looks it up.
    owner: str
    name: str
    # One that releases name differently is written as new|old.
    parameters: str

    def check(self, owner: object) -> inspect.Signature:
        function = getattr(owner, self.name, None)
        if not callable(function):
            raise UnsupportedUpstream(f"{self.owner}.{self.name} is missing")
        signature = inspect.signature(function)
        found = ", ".join(signature.parameters)
        expected = (f"(?:{names})" for names in self.parameters.split(", "))
        if not re.fullmatch(", ".join(expected), found):
            raise UnsupportedUpstream(
                f"{self.owner}.{self.name} takes ({found}), not ({self.parameters})"
            )
        return signature

    def wrap(self, owner: object, wrapper: Wrapper) -> None:
        signature = self.check(owner)
        original = getattr(owner, self.name)

        @functools.wraps(original)
        def patched(*args: Any, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()

            def proceed(**replaced: Any) -> Any:
                if not replaced:
                    return original(*args, **kwargs)
                changed = inspect.BoundArguments(signature, bound.arguments | replaced)
                return original(*changed.args, **changed.kwargs)

            return wrapper(Call(bound.arguments, proceed))

        # Or before Python 3.11, a second check would unwrap a bound method too, and find `self`.
        vars(patched)["__signature__"] = signature
        setattr(owner, self.name, patched)
