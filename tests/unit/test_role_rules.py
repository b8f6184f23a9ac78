"""When one policy check may stand for those of all locks."""

import hypothesis
import pytest
from hypothesis import strategies as st
from oslo_config import cfg
from oslo_policy import policy

from nova_port_lock.neutron.rest import role_rules

ATOMS = ["@", "!", "role:service", "role:ADMIN", "role:%(reason)s", "'p':%(project_id)s"]
ATOMS += ["rule:other", "rule:missing"]
CHECKS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("not {}".format, inner)
    ),
    max_leaves=6,
)


def allows(roles, **rules):
    named = {name.replace("__", ":"): check for name, check in rules.items()}
    return role_rules.allows("get", policy.Rules.from_dict(named), roles)


@hypothesis.settings(max_examples=300)
@hypothesis.given(CHECKS, st.lists(st.sampled_from(["service", "admin", "%(reason)s"])))
def test_what_it_allows_oslo_allows_for_every_lock(check, roles):
    rules = policy.Rules.from_dict({"get": check, "other": "role:admin or 'q':%(project_id)s"})
    enforcer = policy.Enforcer(cfg.ConfigOpts(), "unused.yaml", rules, use_conf=False)
    locks = [{"project_id": project, "reason": r} for project in "pqz" for r in ("admin", "x")]

    if role_rules.allows("get", rules, roles):
        assert all(enforcer.enforce("get", lock, {"roles": roles}) for lock in locks)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"get": "rule:api or (role:reader and 'p':%(project_id)s)", "api": "role:service"}, True),
        ({"get": ""}, True),
        ({"get": "role:service and 'p':%(project_id)s"}, False),
        ({"get": "role:service and not 'p':%(project_id)s"}, False),
        ({"get": "role:service", "get__reason": "role:admin"}, False),
        ({"get": "role:service", "get__reason": "role:service"}, True),
        ({}, False),
    ],
)
def test_only_roles_give_a_blanket_permission(rules, expected):
    assert allows(["Service"], **rules) is expected
