"""A locked server whose port Nova made and can't delete, as it has become a trunk's parent."""

from tests.support import configs
from tests.support.computes import forced_down
from tests.support.user import ok

# With its compute down, nova-api deletes the ports itself, under a guest that still runs.
WHILE_RUNNING = ["delete by the API", "delete by an API without service tokens"]
# step: whether the guest answers afterwards
STEPS = {
    "boot": True,
    **dict.fromkeys(WHILE_RUNNING, True),
    # Nova has pulled the NIC out by the time it fails, and puts it back at the next start.
    "detach": False,
    "hard reboot": True,
    # And here it has destroyed the guest.
    "delete by the compute": False,
    "rebuild": True,
    "delete without the trunk": False,
}


def travel(alice, admin, estate, journey, nova_conf):
    """`nova_conf` has the overrides that Nova runs with."""

    def record(step):
        journey.record(step, server, awaited={"parent"} if STEPS[step] else set())

    def fail_to_delete_at(nova, step):
        with forced_down(admin, "compute1"):
            response = nova.delete(f"/servers/{server.id}")
        assert response.status_code == 500, response.text
        record(step)
        # Nova would go on showing it as being deleted, and refuse all else.
        ok(admin.act(server, "os-resetState", {"state": "active"}))

    server = estate.boot("compute1")
    trunk = alice.create("trunk", port_id=server.port)["id"]
    journey.follow(parent=server.port)
    alice.lock(server)
    record("boot")

    fail_to_delete_at(admin.nova, "delete by the API")
    journey.also_read_log("tokenless")
    tokenless = {**nova_conf, **configs.NO_SERVICE_TOKENS}
    with admin.cloud.extra_api("tokenless", "nova", tokenless) as url:
        nova = admin.through(nova_url=url).nova
        fail_to_delete_at(nova, "delete by an API without service tokens")

    admin.detach(server, server.port, result="Error")
    record("detach")
    admin.hard_reboot(server)
    record("hard reboot")

    ok(admin.nova.delete(f"/servers/{server.id}"))
    admin.wait(server, "ERROR")
    record("delete by the compute")
    ok(admin.act(server, "rebuild", {"imageRef": admin.show(server)["image"]["id"]}))
    admin.wait(server, "ACTIVE")
    record("rebuild")

    admin.unlock(server)
    ok(alice.neutron.delete(f"/trunks/{trunk}"))
    alice.lock(server)
    admin.delete(server)
    record("delete without the trunk")
    return journey.ends
