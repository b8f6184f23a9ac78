"""Default policy. Neutron loads this even while the plugin is off: keep it free of the model."""

from oslo_policy import policy

from nova_port_lock import api
from nova_port_lock.neutron.rest.policies import address_locks, waivers

CREATE = "create_port_lock"
GET = "get_port_lock"
DELETE = "delete_port_lock"
GET_SETTINGS = "get_port_lock_settings"
CHECK_NOVA_ACCOUNT = "check_port_lock_nova_account"
ACT_AS_ADMIN = "act_as_port_lock_admin"
_ITEM = api.PATH + "/{id}"


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return [
        policy.DocumentedRuleDefault(
            name=CREATE,
            check_str="rule:service_api",
            description="Lock a server's ports, or update the lock",
            operations=[{"method": "POST", "path": api.PATH}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=GET,
            check_str="rule:admin_only or rule:service_api"
            " or (role:reader and project_id:%(project_id)s)",
            description="Read a port lock, and see its server and reason in a refusal",
            operations=[
                {"method": "GET", "path": path} for path in (api.PATH, _ITEM, f"{_ITEM}/path")
            ],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=DELETE,
            check_str="rule:admin_only or rule:service_api",
            description="Release a port lock. For an admin this is the break-glass",
            operations=[{"method": "DELETE", "path": _ITEM}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=GET_SETTINGS,
            check_str="rule:admin_only or rule:service_api or role:reader",
            description="Read the version of nova-port-lock and its modes",
            operations=[{"method": "GET", "path": api.SETTINGS_PATH}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=CHECK_NOVA_ACCOUNT,
            check_str="rule:admin_only or rule:service_api",
            description="Have Neutron try its [nova] account, for the status check",
            operations=[{"method": "GET", "path": api.SETTINGS_PATH + "/nova-account"}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=ACT_AS_ADMIN,
            check_str="rule:admin_only",
            description="Create waivers that pass an admin's lock or cover the cloud, and address "
            "locks that only an admin may delete. Keep it to those whom Nova's "
            "unlock_override lets lift an admin's lock",
            operations=[
                {"method": "POST", "path": path}
                for path in (api.WAIVER_PATH, api.ADDRESS_LOCK_PATH)
            ],
            scope_types=["project"],
        ),
        *waivers.list_rules(),
        *address_locks.list_rules(),
    ]
