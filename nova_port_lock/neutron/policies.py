"""Default policy. Neutron loads this even while the plugin is off: keep it free of the model."""

from oslo_policy import policy

from nova_port_lock import api

GET = "get_port_lock"
_ITEM = api.PATH + "/{id}"


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return [
        policy.DocumentedRuleDefault(
            name="create_port_lock",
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
            operations=[{"method": "GET", "path": api.PATH}, {"method": "GET", "path": _ITEM}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name="delete_port_lock",
            check_str="rule:admin_only or rule:service_api",
            description="Release a port lock. For an admin this is the break-glass",
            operations=[{"method": "DELETE", "path": _ITEM}],
            scope_types=["project"],
        ),
    ]
