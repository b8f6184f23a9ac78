"""Does policy allow an action on every lock, whatever the lock holds?

Checking a lock costs many times more than reading it. A rule that the caller's
roles alone satisfy needs checking only once.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from oslo_policy import policy


def passes_on_roles(check: object, rules: Mapping[str, object], roles: Collection[str]) -> bool:
    """False if in doubt, as for `not` or any check of the lock. `roles` are in lower case."""
    if isinstance(check, (policy.OrCheck, policy.AndCheck)):
        combine = any if isinstance(check, policy.OrCheck) else all
        return combine(passes_on_roles(part, rules, roles) for part in check.rules)
    if isinstance(check, policy.RuleCheck):
        return check.match in rules and passes_on_roles(rules[check.match], rules, roles)
    if isinstance(check, policy.Check):
        return check.kind == "role" and "%" not in check.match and check.match.lower() in roles
    return str(check) == "@"


def allows(action: str, rules: Mapping[str, object], roles: Collection[str]) -> bool:
    """The rules for single attributes, such as get_port_lock:reason, must pass too."""
    names = [action, *(name for name in rules if name.startswith(f"{action}:"))]
    lowered = {role.lower() for role in roles}
    return all(passes_on_roles(rules.get(name), rules, lowered) for name in names)
