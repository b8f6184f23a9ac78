"""Requests to neutron-fwaas, about the interface behind which the locked server `db` is."""

import contextlib

from tests.packets.support.calls import action, create, delete, update
from tests.packets.support.cases import Case

_GROUPS, _POLICIES, _RULES = (f"/fwaas/firewall_{each}" for each in ("groups", "policies", "rules"))
_GROUP, _POLICY, _RULE = f"{_GROUPS}/{{firewall}}", f"{_POLICIES}/{{filters}}", f"{_RULES}/{{any}}"
_INTERFACE = ["{inner_back[port_id]}"]
_ROUTED = "dns route routed snat"
_BOTH_WAYS = {f"{way}_firewall_policy_id": "{filters}" for way in ("ingress", "egress")}


def _own(collection, name, **fields):
    return create(collection, project_id="{project}", **fields).named(name)


@contextlib.contextmanager
def _firewall(project):
    """A group on the interface. Its first rule allows everything, and so hides the second."""
    rules = {"any": "allow", "last": "deny", "permit": "allow", "denial": "deny"}
    project.run(
        *(_own(_RULES, name, action=verb) for name, verb in rules.items()),
        _own(_POLICIES, "filters", firewall_rules=["{any}", "{last}"]),
        _own(_POLICIES, "empty"),
        _own(_GROUPS, "firewall", ports=_INTERFACE, **_BOTH_WAYS),
    )
    try:
        yield
    finally:
        project.run(
            update(_GROUP, ports=[]),
            delete(_GROUP),
            *(delete(f"{_POLICIES}/{{{name}}}") for name in ("filters", "empty")),
            *(delete(f"{_RULES}/{{{name}}}") for name in rules),
        )


def _case(title, call, stops=_ROUTED, **more):
    return Case(title, call, stops, first=(_firewall,), undo=(), **more)


MISTAKES = [
    Case(
        "Put a firewall group with no policy on the interface",
        create(_GROUPS, ports=_INTERFACE).named("new"),
        _ROUTED,
        undo=(update(f"{_GROUPS}/{{new}}", ports=[]), delete(f"{_GROUPS}/{{new}}")),
        tag="/routers/{inner}",
    ),
    _case("Take the firewall group off the interface", update(_GROUP, ports=[]), ""),
    _case("Disable the firewall group", update(_GROUP, admin_state_up=False), ""),
    _case("Replace the group's policy", update(_GROUP, ingress_firewall_policy_id="{empty}")),
    _case(
        "Remove the group's policy",
        update(_GROUP, egress_firewall_policy_id=None),
        "dns route snat",
    ),
    _case("Empty the firewall policy", update(_POLICY, firewall_rules=[])),
    _case("Reorder the firewall policy", update(_POLICY, firewall_rules=["{last}", "{any}"])),
    _case("Insert a denial", action(f"{_POLICY}/insert_rule", firewall_rule_id="{denial}")),
    _case("Remove a rule that allows", action(f"{_POLICY}/remove_rule", firewall_rule_id="{any}")),
    _case("Disable a rule that allows", update(_RULE, enabled=False)),
    _case("Reverse a rule that allows", update(_RULE, action="deny")),
]
ADDITION = _case(
    "Insert a rule that allows", action(f"{_POLICY}/insert_rule", firewall_rule_id="{permit}"), ""
)
