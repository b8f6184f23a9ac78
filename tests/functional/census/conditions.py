"""What can let a request past the estate's lock. Each returns Neutron's options, if it has any."""

from tests.support.crowd import Crowd
from tests.support.path import tag
from tests.support.waivers import waive

_TAGGED = {
    "port": ["vip", "web"],
    "network": ["transit"],
    "subnet": ["back_v4"],
    "router": ["inner"],
    "security_group": ["group"],
    "floatingip": ["web_ip", "kept_ip"],
}


def tags(estate):
    for kind, names in _TAGGED.items():
        for name in names:
            tag(estate.admin, kind, estate.id(name))


def waivers(estate):
    alice, carol, admin = estate.alice, estate.carol, estate.admin
    waive(alice, "port", estate.id("db"))
    waive(alice, "router", estate.id("inner"), allow=["routes"], user_id=None)
    waive(alice, "floatingip", estate.id("forwarder"), user_id=carol.id)
    waive(carol, "project", alice.project, allow=["admin_state_up", "port_id"])
    waive(admin, "server", estate.server.id, allow=["delete", "external_gateway_info"])


def quarantine(estate):
    Crowd(estate.cloud).sql("neutron", "UPDATE port_locks SET locked_by = 'admin'")
    tags(estate)
    waivers(estate)
    waive(estate.admin, "cloud", None, user_id=None)


def path_audited(estate):
    return {"path_protection": "audit"}


def only_in_use(estate):
    return {"port_protection": "off", "path_protection": "off", "in_use_protection": "enforce"}


def outside_the_pilot(estate):
    return {"enforced_projects": estate.bob.project}


ALL = [tags, waivers, quarantine, path_audited, only_in_use, outside_the_pilot]
