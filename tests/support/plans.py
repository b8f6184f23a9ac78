"""Plans in the shape of `tofu show -json`, and `port lock check` on them."""

import json

import openstack.connection

from nova_port_lock.osc.plan import provider, reading
from nova_port_lock.osc.plan.cloud import Cloud


def change(kind, actions, before=None, after=None, key="it", **masks):
    """`after` has only what differs. `masks` are after_unknown and the two of sensitive values."""
    after = None if actions == "delete" else {**(before or {}), **(after or {})}
    return {
        "address": f"openstack_{kind}.{key}",
        "mode": "managed",
        "type": f"openstack_{kind}",
        "change": {"actions": actions.split(), "before": before, "after": after, **masks},
    }


def document(*changes, **more):
    plan = {"format_version": "1.2", "planned_values": {}, "resource_changes": changes, **more}
    return json.dumps(plan).encode()


def cloud_of(user):
    connection = openstack.connection.Connection(session=user.session)
    return Cloud(connection, user.session.auth.get_access(user.session))


def predicted(user, data):
    """Each step of a plan, after the type of the resource that takes it."""
    cloud = cloud_of(user)
    changes = reading.read(data).changes
    return [(each.type, step) for each in changes for step in provider.steps_of(each, cloud)]


def check(commands, user, path, *options, status):
    """Run the command. Returns the rows by their addresses, and all that it printed."""
    result = commands.openstack(user, "port", "lock", "check", "--plan", path, "-fjson", *options)
    assert result.returncode == status, result
    rows = json.loads(result.stdout or "[]")
    by_address = {row["Address"].removeprefix("openstack_"): row for row in rows}
    return by_address, result.stdout + result.stderr


def verdicts(rows):
    return {address: (row["Change"], row["Verdict"]) for address, row in rows.items()}
