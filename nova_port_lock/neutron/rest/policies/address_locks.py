"""Default policy. Neutron loads this even while the plugin is off: keep it free of the model."""

from oslo_policy import policy

from nova_port_lock import api

CREATE = "create_address_lock"
GET = "get_address_lock"
DELETE = "delete_address_lock"
_ITEM = api.ADDRESS_LOCK_PATH + "/{id}"


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return [
        policy.DocumentedRuleDefault(
            name=CREATE,
            check_str="rule:admin_only or (role:member and project_id:%(project_id)s)",
            description="Lock the address of a project's floating IP, port or router",
            operations=[{"method": "POST", "path": api.ADDRESS_LOCK_PATH}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=GET,
            check_str="rule:admin_only or rule:service_api"
            " or (role:reader and project_id:%(project_id)s)",
            description="Read an address lock, and see it and its reason in a refusal",
            operations=[{"method": "GET", "path": each} for each in (api.ADDRESS_LOCK_PATH, _ITEM)],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=DELETE,
            check_str="rule:admin_only"
            " or (role:member and project_id:%(project_id)s and 'owner':%(locked_by)s)",
            description="Delete an address lock",
            operations=[{"method": "DELETE", "path": _ITEM}],
            scope_types=["project"],
        ),
    ]
