"""An admin takes a locked server, with a port of Nova's and a trunk of alice's, through life."""

from sandbox.libvirt.host import Host
from tests.support.computes import forced_down, migrations_settle, only_on
from tests.support.user import ok

_USUAL = {"novas", "parent", "subport"}
# step: (the host that runs the guest afterwards, the ports on which it answers)
STEPS = {
    "boot": ("compute1", _USUAL),
    "hard reboot": ("compute1", _USUAL),
    "stop": (None, set()),
    "start": ("compute1", _USUAL),
    "rebuild": ("compute1", _USUAL),
    "attach": ("compute1", _USUAL | {"added"}),
    "detach": ("compute1", _USUAL),
    "resize": ("compute1", _USUAL),
    "restart of nova-compute": ("compute1", _USUAL),
    "live migration": ("compute2", _USUAL),
    "evacuation": ("compute1", _USUAL),
    "shelve": (None, set()),
    "unshelve": ("compute2", _USUAL),
    "delete": (None, set()),
}


def _evacuate(admin, server, source, target):
    cloud = admin.cloud
    # When nova-compute is back, it clears away what the guest has left on its host.
    with forced_down(admin, source), cloud.stopped(source):
        Host(cloud.site, source).run("virsh", "--connect=qemu:///system", "destroy", server.id)
        ok(admin.act(server, "evacuate", {"host": target}))
        admin.wait(server, "ACTIVE")
        migrations_settle(admin, server)


def travel(alice, admin, estate, journey):
    def act(action, arguments=None, status="ACTIVE"):
        ok(admin.act(server, action, arguments))
        admin.wait(server, status)

    def record(step):
        journey.record(step, server, awaited=STEPS[step][1])

    parent, subport = estate.trunk()
    server = estate.boot("compute1", {"uuid": estate.networks["front"]}, {"port": parent})
    (novas,) = set(server.ports) - {parent}
    journey.follow(novas=novas, parent=parent, subport=subport)
    alice.lock(server)
    record("boot")

    act("reboot", {"type": "HARD"})
    record("hard reboot")
    act("os-stop", status="SHUTOFF")
    record("stop")
    act("os-start")
    record("start")
    act("rebuild", {"imageRef": admin.show(server)["image"]["id"]})
    record("rebuild")

    added = admin.attach(server, net_id=estate.networks["spare"])
    journey.follow(added=added)
    record("attach")
    admin.detach(server, added)
    record("detach")

    with only_on(admin, "compute1"):
        act("resize", {"flavorRef": "large"}, status="VERIFY_RESIZE")
    ok(admin.act(server, "confirmResize"))
    migrations_settle(admin, server)
    admin.wait(server, "ACTIVE")
    record("resize")
    admin.cloud.restart("compute1")
    record("restart of nova-compute")

    act("os-migrateLive", {"host": "compute2", "block_migration": "auto"})
    migrations_settle(admin, server)
    record("live migration")
    _evacuate(admin, server, "compute2", "compute1")
    record("evacuation")

    act("shelve", status="SHELVED_OFFLOADED")
    record("shelve")
    with only_on(admin, "compute2"):
        act("unshelve")
    record("unshelve")

    admin.delete(server)
    record("delete")
    return journey.ends
