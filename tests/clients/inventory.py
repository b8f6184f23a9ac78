"""All that a project has, as the APIs show it."""

from tests.support.user import ok

_COLLECTIONS = ("networks", "subnets", "routers", "ports", "floatingips", "security_groups")
# These move when a request resends the same values.
_BOOKKEEPING = ("updated_at", "revision_number")


def inventory(tenant):
    """Each resource by its collection and id. A security group includes its rules."""
    found = {}
    for collection in _COLLECTIONS:
        path = "/" + collection.replace("_", "-")
        for each in ok(tenant.neutron.get(path, params={"project_id": tenant.project}))[collection]:
            # Neutron makes this one by itself, and makes it again if it is deleted.
            if (collection, each.get("name")) != ("security_groups", "default"):
                each.get("security_group_rules", []).sort(key=lambda rule: rule["id"])
                kept = {key: value for key, value in each.items() if key not in _BOOKKEEPING}
                found[collection, each["id"]] = kept
    for server in ok(tenant.nova.get("/servers/detail"))["servers"]:
        found["servers", server["id"]] = {"status": server["status"]}
    for lock in ok(tenant.neutron.get("/port-locks"))["port_locks"]:
        found["port_locks", lock["id"]] = lock
    return found
