"""What `port lock check` predicts, beside what the real provider does."""

import json
import pprint

from nova_port_lock.osc.plan import provider
from nova_port_lock.osc.plan.reading import UNKNOWN
from nova_port_lock.osc.plan.values import for_neutron
from tests.clients.clients import OpenTofu
from tests.support import plans
from tests.support.user import Server, User, ok

_STAND_INS = [for_neutron(name, UNKNOWN) for name in ("port_id", "ip_address")]
_THROUGH_NOVA = {
    *("compute_instance_v2", "compute_interface_attach_v2", "compute_volume_attach_v2"),
    "compute_floatingip_associate_v2",
}
# The sandbox has none of their services.
_NOT_RUN = ("blockstorage_", "containerinfra_", "db_", "lb_", "orchestration_")


def provider_types(tofu):
    (schema,) = json.loads(tofu.must("providers", "schema", "-json"))["provider_schemas"].values()
    return {name.removeprefix("openstack_") for name in schema["resource_schemas"]}


def fits(predicted, sent):
    """A stand-in fits any value, several, or none."""
    if predicted in _STAND_INS:
        return True
    if isinstance(predicted, dict) and isinstance(sent, dict):
        return sent.keys() <= predicted.keys() and all(
            (key in sent or value in _STAND_INS) and fits(value, sent.get(key))
            for key, value in predicted.items()
        )
    if isinstance(predicted, list) and isinstance(sent, list):
        each_fits = all(any(fits(one, other) for other in sent) for one in predicted)
        return each_fits and (len(predicted) == len(sent) or predicted == _STAND_INS[:1])
    return predicted == sent


def is_it(request, entry):
    if (request.method, "/v2.0" + request.path) != (entry["method"], entry["path"]):
        return False
    body = json.loads(entry["body"] or "null")
    if request.method == "POST":
        # Of a new resource, only what a guard reads.
        ((kind, fields),) = request.body.items()
        body = {kind: {name: value for name, value in body[kind].items() if name in fields}}
    return fits(request.body, body)


def only_adds(entry):
    """No lock refuses these, so they need no prediction."""
    body = json.loads(entry["body"] or "{}")
    return (
        entry["path"].endswith("/tags")
        or (entry["path"].endswith("/add_router_interface") and "port_id" not in body)
        or (entry["method"] == "POST" and "trunk" not in body and "device_id" not in entry["body"])
        # The provider resends this with each change of its rules.
        or body.get("security_group", {}).get("name") == "through-nova"
    )


def test_each_type_of_the_provider_is_known(tenant, tmp_path):
    types = provider_types(OpenTofu(tenant, tmp_path))

    assert len(types) > 50 and types <= provider.TYPES.keys()


def test_the_predicted_requests_are_those_that_the_provider_sends(cloud, neutron, tmp_path):
    # Policy keeps some of the attributes for admins, and a binding's profile for services.
    admin = User(cloud, "neutron")
    tofu = OpenTofu(admin, tmp_path, "networking", step=0)
    assert tofu.apply().succeeded
    compared, errors, not_sent, not_predicted = set(), [], [], []

    for step, options in ((1, []), (2, []), (2, ["-destroy"])):
        tofu.set(step=step)
        predicted = plans.predicted(admin, tofu.plan(*options).read_bytes())
        with neutron.journal() as served:
            errors += tofu.apply_plan()[1]

        fields = ("method", "path", "body")
        sent = [{key: each[key] for key in fields} for each in served if each["method"] != "GET"]
        requests = [request for _, request in predicted]
        not_sent += [each for each in requests if not any(is_it(each, entry) for entry in sent)]
        not_predicted += [
            entry
            for entry in sent
            if not any(is_it(each, entry) for each in requests)
            and not (only_adds(entry) or is_policy(entry))
        ]
        compared |= {kind for kind, _ in predicted}

    assert not (errors or not_sent or not_predicted), pprint.pformat(
        (errors, not_sent, not_predicted)
    )
    here = provider_types(tofu) & provider.GUARDED.keys()
    assert compared | _THROUGH_NOVA == {each for each in here if not each.startswith(_NOT_RUN)}


def is_policy(entry):
    """The delete of a QoS policy, which Neutron itself refuses while it is in use."""
    return entry["path"].rpartition("/")[0] == "/v2.0/qos/policies"


def test_through_nova_exactly_the_listed_changes_fail(tenant, commands, tmp_path):
    tofu = OpenTofu(tenant, tmp_path, "servers", changed=False)
    assert tofu.apply().succeeded
    for each in ok(tenant.nova.get("/servers"))["servers"]:
        tenant.lock(Server(tenant.cloud, each["id"], each["name"]))
    tofu.set(changed=True)
    plan = tofu.plan()

    rows, _ = plans.check(commands, tenant, plan, status=1)
    failed, errors = tofu.apply_plan()

    # For a password, Nova calls the lock an invalid state.
    assert all("locked" in error or "changePassword" in error for error in errors), errors
    assert {f"openstack_{address}" for address in rows} == failed
    assert {address.partition(".")[0] for address in rows} == _THROUGH_NOVA
    assert len(rows) == 10
