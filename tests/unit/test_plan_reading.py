"""What `port lock check` takes for a plan. tests/clients has the plans of the real OpenTofu."""

import codecs
import json

import pytest

from nova_port_lock.osc.plan import reading
from nova_port_lock.osc.plan.reading import UNKNOWN, CannotTell, NoPlan
from tests.support.plans import change, document

PORT = "networking_port_v2"
RENAME = change(PORT, "update", {"id": "1", "name": "old"}, {"name": "Łódź"})
TEXT = json.dumps(json.loads(document(RENAME)), ensure_ascii=False, indent=2)


def only(*changes, **more):
    (found,) = reading.read(document(*changes, **more)).changes
    return found


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + (TEXT + "\n").replace("\n", "\r\n").encode("utf-16-le"),
        document(RENAME, format_version="1.99", a_later_key=[]),
    ],
    ids=["utf-8", "bom", "powershell", "later-minor"],
)
def test_a_plan_reads_the_same_however_it_was_saved(data):
    (found,) = reading.read(data).changes

    assert (found.type, found.verb, found.after["name"]) == (PORT, "update", "Łódź")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"PK\x03\x04\x14\x00", "a binary plan"),
        (b'{"format_version": "1.0", "values": {}}', "it is a state"),
        (b'{"format_version": "1.0"}', "lacks a plan's"),
        (b'{"version": 4, "lineage": "x", "resources": []}', "it is a state"),
        (b'{"@level": "info"}\n{"@level": "info"}\n', "the log of `plan -json`"),
        (b"OpenTofu will perform the following actions:", "not JSON"),
        (document(RENAME)[:-20], "cut short"),
        (TEXT.encode("cp1250"), "UTF-8 or UTF-16"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "shape"),
        (b"null", "lacks a plan's"),
        (document(RENAME, format_version="2.0"), "format_version is 2.0"),
        (document(RENAME, format_version="0.1"), "format_version is 0.1"),
        (document(RENAME, errored=True), "planning failed"),
        (document(resource_changes={}), "shape"),
        (document(RENAME, {"address": "x"}), r"resource_changes\[1\] lacks"),
        (document(change(PORT, "delete", "text")), "shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_other_file_is_taken_for_an_empty_plan(data, cause):
    with pytest.raises(NoPlan, match=cause):
        reading.read(data)


def test_a_plan_with_nothing_to_do_has_no_changes():
    assert reading.read(b'{"format_version": "1.2", "planned_values": {}}').changes == []


def test_only_what_the_provider_would_write_is_a_change():
    idle = [change(PORT, action, {"id": "1"}) for action in ("no-op", "forget")]
    data = {**change(PORT, "read"), "mode": "data"}
    other = {**change(PORT, "delete", {"id": "1"}), "type": "aws_instance"}

    found = only(*idle, data, other, change(PORT, "forget create", {"id": "1"}))

    assert found.actions == ["create"]


@pytest.mark.parametrize("actions", ["delete create", "create delete"])
def test_a_replacement_keeps_its_order(actions):
    found = only(change(PORT, actions, {"id": "1"}))

    assert (found.verb, found.actions) == ("replace", actions.split())


def test_an_unknown_value_is_a_change_and_an_empty_one_is_none():
    before = {"name": "", "tags": [], "fixed_ip": [{"ip_address": "", "subnet_id": "1"}]}
    after = {"name": None, "tags": None, "fixed_ip": [{"subnet_id": "1"}], "pairs": [{}, None]}
    unknown = {"dns_name": True, "fixed_ip": [{}], "pairs": [{"ip_address": True}, True]}

    found = only(change(PORT, "update", before, after, after_unknown=unknown))

    assert not found.changes("name", "tags", "fixed_ip")
    assert found.changes("dns_name")
    assert found.after["pairs"] == [{"ip_address": UNKNOWN}, UNKNOWN]


def test_an_unknown_id_is_a_new_resources_only_if_nothing_else_would_explain_it():
    router = "networking_router_v2"
    route = change("networking_router_route_v2", "create", after_unknown={"router_id": True})
    new, looked_up = change(router, "create"), {**change(router, "read"), "mode": "data"}

    def its_router(*others):
        return reading.read(document(route, *others)).changes[0].existing("router_id", router)

    assert its_router(new) is None
    for others in ([], [new, looked_up]):
        with pytest.raises(CannotTell, match="router_id is known only after the apply"):
            its_router(*others)


def test_each_sensitive_text_is_redacted_wherever_the_plan_marks_it():
    values = {"name": 'Acme "Ltd"', "tags": ["open", "merger"], "metadata": {"key": "42"}}
    masks = {"name": True, "tags": [False, True], "metadata": True}
    data = {"resources": [{"values": {"a": "from-data"}, "sensitive_values": {"a": True}}]}
    plan = reading.read(
        document(
            {**change(PORT, "no-op", values, before_sensitive=masks), "type": "random_password"},
            prior_state={"values": {"root_module": {"child_modules": [data]}}},
            output_changes={"out": {"after": "from-output", "after_sensitive": True}},
            variables={"a": {"value": ["from-variable"]}, "b": {"value": "public"}},
            configuration={"root_module": {"variables": {"a": {"sensitive": True}, "b": {}}}},
        )
    )

    said = plan.redact(r'x["Acme \"Ltd\""] open MERGER 42 a42f from-output from-variable public')

    assert said.replace("(sensitive)", "_") == 'x["_"] open _ _ a42f _ _ public'
    assert plan.redact("from-data") == "(sensitive)"
