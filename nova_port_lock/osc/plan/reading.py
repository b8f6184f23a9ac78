"""The output of `tofu show -json` or `terraform show -json`, as changes of OpenStack resources."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping, Sequence

Values = Mapping[str, object]

# In place of a value that is known only after the apply.
UNKNOWN = object()

_PREFIX = "openstack_"
# The provider is never asked to write for these.
_IDLE = ("no-op", "read", "forget")
_HOW = "Save a plan with `tofu plan -out=FILE`, and give the output of `tofu show -json FILE`"
_MISSHAPEN = f"its parts don't have the shape of a plan's. {_HOW}"


class NoPlan(Exception):
    """The file is something else. The message quotes none of it."""


class CannotTell(Exception):
    """A change can't be checked, for the reason in the message."""


def text(values: Values, name: str) -> str:
    """An id or a name that a change can't be checked without."""
    value = values.get(name)
    if value is UNKNOWN:
        raise CannotTell(f"Its {name} is known only after the apply.")
    if not value or not isinstance(value, str):
        raise CannotTell(f"The plan has no {name} for it.")
    return value


def items(value: object) -> list[object]:
    """A list that is unknown as a whole gets one unknown item."""
    return value if isinstance(value, list) else [value] if value else []


def blocks(value: object) -> list[Values]:
    return [item for item in items(value) if isinstance(item, dict)]


def plain(value: object) -> object:
    """As the provider compares it: null, false and empty are the same as left out."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item} or None
    if isinstance(value, list):
        return [plain(item) for item in value] or None
    return value or None


@dataclasses.dataclass(frozen=True, eq=False)
class Change:
    address: str
    # Without "openstack_".
    type: str
    # In their order. A replacement is a delete and a create.
    actions: Sequence[str]
    before: Values
    after: Values
    is_sensitive: bool
    # The types whose unknown ids in this plan are those of resources that it creates.
    new_types: frozenset[str]

    @property
    def verb(self) -> str:
        return "replace" if {"create", "delete"} == set(self.actions) else ", ".join(self.actions)

    def changes(self, *names: str) -> bool:
        return any(plain(self.before.get(name)) != plain(self.after.get(name)) for name in names)

    def existing(self, name: str, *types: str) -> str | None:
        """The resource that a new one is attached to. None if that is new too, and so not held."""
        if self.after.get(name) is UNKNOWN and self.new_types.intersection(types):
            return None
        return text(self.after, name)


# With no repr, as the client's debug log has each command's arguments.
@dataclasses.dataclass(frozen=True, repr=False)
class Plan:
    changes: Sequence[Change]
    # Matches each text that the plan marks as sensitive.
    secrets: re.Pattern[str] | None

    def redact(self, words: str) -> str:
        return self.secrets.sub("(sensitive)", words) if self.secrets else words


def _object(value: object, *keys: str) -> Values:
    """The JSON object that these keys lead to. Empty if it is left out."""
    for key in keys:
        value = _object(value).get(key)
    if value is not None and not isinstance(value, dict):
        raise NoPlan(_MISSHAPEN)
    return value or {}


def _with_unknown(value: object, mask: object) -> object:
    if isinstance(mask, dict) and isinstance(value, dict):
        return {**value, **{key: _with_unknown(value.get(key), mask[key]) for key in mask}}
    if isinstance(mask, list) and isinstance(value, list):
        return [*map(_with_unknown, value, mask), *value[len(mask) :]]
    return UNKNOWN if mask is True else value


def _marked(value: object, mask: object) -> Iterator[object]:
    """The plain values that the mask marks, or that lie within one that it marks."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _marked(item, mask.get(key) if isinstance(mask, dict) else mask)
    elif isinstance(value, list):
        for item, mark in zip(value, mask if isinstance(mask, list) else [mask] * len(value)):
            yield from _marked(item, mark)
    elif mask is True and value is not None:
        yield value


def _sensitive_in(change: Values) -> Iterator[object]:
    for side in ("before", "after"):
        yield from _marked(change.get(side), change.get(f"{side}_sensitive"))


def _sensitive_in_state(module: Values) -> Iterator[object]:
    """Only the state has the data sources that were read while planning."""
    for each in blocks(module.get("resources")):
        yield from _marked(each.get("values"), each.get("sensitive_values"))
    for child in blocks(module.get("child_modules")):
        yield from _sensitive_in_state(child)


def _secrets(plan: Values, resources: Sequence[Values]) -> re.Pattern[str] | None:
    changes = [each["change"] for each in resources]
    changes += _object(plan, "output_changes").values()
    found = [value for change in changes for value in _sensitive_in(_object(change))]
    found += _sensitive_in_state(_object(plan, "prior_state", "values", "root_module"))
    for name, variable in _object(plan, "configuration", "root_module", "variables").items():
        given = _object(plan, "variables", name).get("value")
        found += _marked(given, _object(variable).get("sensitive"))
    texts = {value for value in found if isinstance(value, str) and value.strip()}
    # As the key in an address spells it.
    texts |= {json.dumps(each, ensure_ascii=False)[1:-1] for each in texts}
    # A short one counts only as a whole word, or it would be found within any id.
    patterns = [
        re.escape(each) if len(each) > 5 else rf"(?<!\w){re.escape(each)}(?!\w)"
        for each in sorted(texts, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None


def _document(data: bytes) -> Values:
    if data.startswith(b"PK\x03\x04"):
        raise NoPlan("it is a binary plan. Give the output of `tofu show -json FILE`")
    if not data.strip():
        raise NoPlan(f"it is empty. {_HOW}")
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        if '"@level"' in error.doc.partition("\n")[0]:
            raise NoPlan(f"it is the log of `plan -json`. {_HOW}") from None
        where = f"line {error.lineno}, column {error.colno}"
        raise NoPlan(f"it is not JSON, or is cut short (at {where}). {_HOW}") from None
    except (ValueError, RecursionError):
        raise NoPlan(f"it is not JSON in UTF-8 or UTF-16. {_HOW}") from None
    plan = _object(document)
    version = re.fullmatch(r"(\d{1,4})\.\d{1,4}", str(plan.get("format_version")))
    if version and version[1] != "1":
        raise NoPlan(f"its format_version is {version[0]}, and this command reads only 1.x")
    if "values" in plan or "lineage" in plan:
        raise NoPlan(f"it is a state. {_HOW}")
    if not version or "planned_values" not in plan:
        raise NoPlan(f"it lacks a plan's format_version or planned_values. {_HOW}")
    if plan.get("errored"):
        raise NoPlan("planning failed, so it lacks changes. Fix the error, and plan again")
    return plan


def _resources(plan: Values) -> Iterator[Values]:
    listed = plan.get("resource_changes", [])
    if not isinstance(listed, list):
        raise NoPlan(_MISSHAPEN)
    for number, each in enumerate(map(_object, listed)):
        named = all(isinstance(each.get(key), str) for key in ("address", "type", "mode"))
        actions = _object(each.get("change")).get("actions")
        if not (named and actions and isinstance(actions, list)):
            raise NoPlan(f"resource_changes[{number}] lacks its address, type, mode or actions")
        yield each


def _type(resource: Values) -> str:
    return str(resource["type"]).removeprefix(_PREFIX)


def _actions(resource: Values) -> list[str]:
    return list(map(str, items(_object(resource["change"])["actions"])))


def read(data: bytes) -> Plan:
    plan = _document(data)
    resources = list(_resources(plan))
    ours = [each for each in resources if str(each["type"]).startswith(_PREFIX)]
    # A data source that is read only during the apply may give the id of an old resource.
    new_types = frozenset(_type(each) for each in ours if "create" in _actions(each))
    new_types -= {_type(each) for each in ours if "read" in _actions(each)}
    changes = []
    for each in ours:
        change = _object(each["change"])
        actions = [action for action in _actions(each) if action not in _IDLE]
        if actions and each["mode"] == "managed":
            before = _object(change.get("before"))
            after = _with_unknown(_object(change.get("after")), change.get("after_unknown"))
            is_sensitive = bool(list(_sensitive_in(change)))
            address = str(each["address"])
            changes.append(
                Change(
                    address, _type(each), actions, before, _object(after), is_sensitive, new_types
                )
            )
    return Plan(changes, _secrets(plan, resources))
