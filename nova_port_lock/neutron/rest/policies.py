"""Default policy. Neutron loads this even while the plugin is off: keep it free of the models."""

from oslo_policy import policy

from nova_port_lock import api
from nova_port_lock.neutron.gate import rules

_ADMIN = "rule:admin_only"
_SERVICE = "rule:service_api"
_READER = "(role:reader and project_id:%(project_id)s)"
_MEMBER = "(role:member and project_id:%(project_id)s)"


def _rule(
    name: str, check: str, description: str, method: str, paths: list[str]
) -> policy.RuleDefault:
    operations: list[policy.Operation] = [{"method": method, "path": path} for path in paths]
    return policy.DocumentedRuleDefault(
        name, check, description, operations, scope_types=["project"]
    )


_LOCK = api.PATH + "/{id}"
_LOCKS = [
    _rule(
        rules.CREATE_LOCK, _SERVICE, "Lock a server's ports, or update the lock", "POST", [api.PATH]
    ),
    _rule(
        rules.GET_LOCK,
        f"{_ADMIN} or {_SERVICE} or {_READER}",
        "Read a port lock, and see its server and reason in a refusal",
        "GET",
        [api.PATH, _LOCK, f"{_LOCK}/path"],
    ),
    _rule(
        rules.DELETE_LOCK,
        f"{_ADMIN} or {_SERVICE}",
        "Release a port lock. For an admin this is the break-glass",
        "DELETE",
        [_LOCK],
    ),
    _rule(
        rules.PREVIEW,
        f"{_ADMIN} or {_SERVICE} or role:reader",
        "Ask whether requests would be refused",
        "POST",
        [api.PREVIEW_PATH],
    ),
    _rule(
        rules.GET_SETTINGS,
        f"{_ADMIN} or {_SERVICE} or role:reader",
        "Read the version of nova-port-lock and its modes",
        "GET",
        [api.SETTINGS_PATH],
    ),
    _rule(
        rules.CHECK_NOVA_ACCOUNT,
        f"{_ADMIN} or {_SERVICE}",
        "Have Neutron try its [nova] account, for the status check",
        "GET",
        [f"{api.SETTINGS_PATH}/nova-account"],
    ),
    _rule(
        rules.ACT_AS_ADMIN,
        _ADMIN,
        "Create waivers that pass an admin's lock or cover the cloud, and address locks that only "
        "an admin may delete. Keep it to those whom Nova's unlock_override lets lift an admin's "
        "lock",
        "POST",
        [api.WAIVER_PATH, api.ADDRESS_LOCK_PATH],
    ),
]

_WAIVER = api.WAIVER_PATH + "/{id}"
_WAIVERS = [
    _rule(
        rules.CREATE_WAIVER,
        f"{_ADMIN} or {_MEMBER}",
        "Waive the locks on a project's resource. Keep it to those whom Nova lets unlock the "
        "project's servers",
        "POST",
        [api.WAIVER_PATH],
    ),
    _rule(
        rules.GET_WAIVER,
        f"{_ADMIN} or {_READER}",
        "Read waivers, live and ended. A role that passes for any project, such as an auditor's, "
        "sees those of all",
        "GET",
        [api.WAIVER_PATH, _WAIVER],
    ),
    _rule(
        rules.GET_ADMIN_REASON,
        f"rule:{rules.GET_WAIVER}",
        "Read the reason of an admin's waiver. It is checked as if the waiver were another "
        "project's, so by default admins and auditors pass, and tenants don't",
        "GET",
        [api.WAIVER_PATH, _WAIVER],
    ),
    _rule(
        "delete_port_lock_waiver",
        f"{_ADMIN} or (role:member and project_id:%(project_id)s and 'owner':%(granted_by)s)",
        "End a waiver now",
        "DELETE",
        [_WAIVER],
    ),
]

_ADDRESS_LOCK = api.ADDRESS_LOCK_PATH + "/{id}"
_ADDRESS_LOCKS = [
    _rule(
        rules.CREATE_ADDRESS_LOCK,
        f"{_ADMIN} or {_MEMBER}",
        "Lock the address of a project's floating IP, port or router",
        "POST",
        [api.ADDRESS_LOCK_PATH],
    ),
    _rule(
        rules.GET_ADDRESS_LOCK,
        f"{_ADMIN} or {_SERVICE} or {_READER}",
        "Read an address lock, and see it and its reason in a refusal",
        "GET",
        [api.ADDRESS_LOCK_PATH, _ADDRESS_LOCK],
    ),
    _rule(
        "delete_address_lock",
        f"{_ADMIN} or (role:member and project_id:%(project_id)s and 'owner':%(locked_by)s)",
        "Delete an address lock",
        "DELETE",
        [_ADDRESS_LOCK],
    ),
]

_EVENTS = [
    _rule(
        rules.GET_EVENT,
        f"{_ADMIN} or {_READER}",
        "Read the history of a project's locks. A role that passes for any project, such as an "
        "auditor's, sees that of all",
        "GET",
        [api.EVENT_PATH, api.EVENT_PATH + "/{id}"],
    )
]


def list_rules() -> list[policy.RuleDefault]:
    return [*_LOCKS, *_WAIVERS, *_ADDRESS_LOCKS, *_EVENTS]
