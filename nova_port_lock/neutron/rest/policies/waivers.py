"""Default policy. Neutron loads this even while the plugin is off: keep it free of the model."""

from oslo_policy import policy

from nova_port_lock import api

CREATE = "create_port_lock_waiver"
GET = "get_port_lock_waiver"
GET_ADMIN_REASON = "get_port_lock_admin_reason"
DELETE = "delete_port_lock_waiver"
_ITEM = api.WAIVER_PATH + "/{id}"


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return [
        policy.DocumentedRuleDefault(
            name=CREATE,
            check_str="rule:admin_only or (role:member and project_id:%(project_id)s)",
            description="Waive the locks on a project's resource. Keep it to those whom Nova lets "
            "unlock the project's servers",
            operations=[{"method": "POST", "path": api.WAIVER_PATH}],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=GET,
            check_str="rule:admin_only or (role:reader and project_id:%(project_id)s)",
            description="Read waivers, live and ended. A role that passes for any project, such "
            "as an auditor's, sees those of all",
            operations=[{"method": "GET", "path": path} for path in (api.WAIVER_PATH, _ITEM)],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=GET_ADMIN_REASON,
            check_str=f"rule:{GET}",
            description="Read the reason of an admin's waiver. It is checked as if the waiver "
            "were another project's, so by default admins and auditors pass, and tenants don't",
            operations=[{"method": "GET", "path": path} for path in (api.WAIVER_PATH, _ITEM)],
            scope_types=["project"],
        ),
        policy.DocumentedRuleDefault(
            name=DELETE,
            check_str="rule:admin_only"
            " or (role:member and project_id:%(project_id)s and 'owner':%(granted_by)s)",
            description="End a waiver now",
            operations=[{"method": "DELETE", "path": _ITEM}],
            scope_types=["project"],
        ),
    ]
