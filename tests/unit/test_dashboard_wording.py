from nova_port_lock.api import Lock
from nova_port_lock.dashboard import wording
from nova_port_lock.neutron import messages

SERVER = "91ab57c2-6f0e-4d1b-8a55-0c7e3f9d2b10"
PORT = "0b0e7d4e-3c1a-4f6b-9d55-2f6a1c9e8b77"
OTHER = "5d3f1c20-aaaa-4bbb-8ccc-123456789abc"
NAMES = {SERVER: "payroll", PORT: "eth0", OTHER: "edge"}
UNLOCK = f"Unlock it first: openstack server unlock {SERVER}"


def test_a_reason_is_never_reworded_or_searched_for_ids():
    reason = f"a) server {OTHER}. {UNLOCK} (router {OTHER}"
    message = f"Port {PORT} belongs to locked server {SERVER} (reason: {reason}). {UNLOCK}"

    assert wording.for_horizon(message, NAMES) == (
        f"Port eth0 belongs to locked instance payroll (reason: {reason}). "
        "Unlock instance payroll first."
    )
    assert wording.server_in(message) == SERVER
    assert wording.resources_in(message) == {("port", PORT)}


def test_a_name_is_never_reworded_and_stays_on_one_line():
    names = {SERVER: r"mail server \1", PORT: "two\nlines…"}

    text = wording.for_horizon(f"Port {PORT} is in use by server {SERVER}.", names)

    assert text == r"Port two\nlines... is in use by instance mail server \1."


def test_what_has_no_name_keeps_its_id():
    text = wording.for_horizon(f"Port {PORT} belongs to a locked server.", {PORT: ""})

    assert text == f"Port {PORT} belongs to a locked instance."


def test_a_command_that_horizon_has_no_page_for_can_still_be_pasted():
    command = f"Try this: openstack server unshelve {SERVER}"

    assert wording.for_horizon(command, NAMES) == command


def test_neutrons_path_refusal_names_pages_and_keeps_the_break_glass_command():
    lock = Lock(SERVER, "project", "owner", None)
    message = messages.sentences(
        messages.on_path("floatingip", OTHER, lock, 2, "it can't be deleted"),
        messages.unlock(lock, as_admin=True),
        messages.tag("floatingip", OTHER),
        messages.break_glass(lock),
    )

    assert wording.resources_in(message) == {("floatingip", OTHER)}
    assert wording.for_horizon(message, NAMES) == (
        "Floating IP edge is on the path of locked instance payroll and 2 more, so it can't be "
        "deleted. Unlock instance payroll first. Or exempt floating IP edge on the instance's "
        "Port Lock tab. In an emergency, an admin can lift the port lock alone: "
        f"openstack port lock delete {SERVER}"
    )


def test_a_port_that_is_only_in_use_is_on_no_tab_so_its_tag_stays_a_command():
    message = messages.sentences(
        messages.in_use(PORT, SERVER, checked=True), messages.tag_if_undetachable(PORT, False)
    )

    assert wording.for_horizon(message, NAMES) == (
        "Port eth0 is in use by instance payroll. Use the instance's Detach Interface action "
        "instead. Nova can't do that to an instance that is shelved or in error. "
        f"Or free it on purpose with a tag: openstack port set --tag lock-exempt {PORT}"
    )
