"""The traffic of the four servers that get locked."""

import concurrent.futures

from sandbox.packets.guest import Guest
from sandbox.packets.switch import EXTERNAL_BRIDGE
from tests.packets.support import layout

_BULK = 200_000


def _outside(switch):
    """The rest of the world: the external subnet's gateway, and a host beyond it."""
    guest = Guest(switch, "02:00:00:00:00:01")
    guest.namespace.ip(
        f"address add {layout.OUTSIDE}/24 dev eth0", f"address add {layout.BEYOND}/32 dev lo"
    )
    guest.namespace.ip(f"route replace 203.0.113.0/24 dev eth0 src {layout.BEYOND}")
    guest.serve_dns(layout.BEYOND)
    switch.vsctl("add-port", EXTERNAL_BRIDGE, guest.cable)
    return guest


def _side_by_side(jobs):
    with concurrent.futures.ThreadPoolExecutor(len(jobs)) as pool:
        running = {name: pool.submit(job) for name, job in jobs.items()}
    return {name: job.result() for name, job in running.items()}


class Probes:
    def __init__(self, switch, wait_for_backend, rounds):
        self.switch = switch
        self._wait_for_backend = wait_for_backend
        self._rounds = rounds
        self._world = _outside(switch)

    def settle(self):
        """Make the next packet meet what Neutron holds now, and nothing cached."""
        self._wait_for_backend()
        self.switch.forget_flows()
        self._world.namespace.ip("neighbour flush dev eth0")

    def _round(self, project):
        world, guests = self._world, project.guests
        db, peer = guests["db"], guests["peer"]
        web_ip, vip_ip, app_ip = (
            project.names[name]["floating_ip_address"] for name in ("web_ip", "vip_ip", "app_ip")
        )
        snat_ip = project.fill("{inner[external_gateway_info][external_fixed_ips][0][ip_address]}")
        # A change to a subnet reaches a guest with its next lease.
        leased = _side_by_side({name: guest.renew for name, guest in guests.items()})
        # No router advertises this prefix, so these are set as a config drive would set them.
        for name, address in (("web", layout.WEB_IPV6), ("app", layout.APP_IPV6)):
            guests[name].namespace.ip(f"address replace {address}/64 dev eth0")
        # OVN translates only the subnets on the router itself, so the outside needs a way back.
        border = project.fill("{border[external_gateway_info][external_fixed_ips][0][ip_address]}")
        world.namespace.ip(f"route replace {layout.DEEP} via {border}")
        guests["web"].claim(layout.VIP)
        peer.claim(layout.BEHIND_PEER)
        passed = _side_by_side(
            {
                "floating": lambda: world.fetch(web_ip),
                "vip": lambda: world.fetch(vip_ip),
                "forwarding": lambda: world.fetch(app_ip, layout.FORWARDED_PORT),
                "snat": lambda: db.fetch(layout.BEYOND) == snat_ip,
                "dns": db.resolves,
                "neighbour": lambda: guests["neighbour"].fetch(layout.DB),
                "routed": lambda: peer.fetch(layout.DB),
                "ipv6": lambda: peer.fetch(layout.DB_IPV6),
                "ipv6-neighbour": lambda: guests["app"].fetch(layout.WEB_IPV6),
                "route": lambda: db.fetch(layout.BEHIND_PEER),
                "subport": lambda: peer.fetch(layout.POD),
                "transit": lambda: guests["lab"].fetch(layout.BEYOND),
            }
        )
        # Last, as they use up a bandwidth limit's burst. One that can't connect adds nothing.
        passed |= _side_by_side(
            {
                "bulk-floating": lambda: not passed["floating"] or world.fetch(web_ip, size=_BULK),
                "bulk-vip": lambda: not passed["vip"] or world.fetch(vip_ip, size=_BULK),
                "bulk-snat": lambda: not passed["snat"] or db.fetch(layout.BEYOND, size=_BULK),
            }
        )
        passed["dhcp"] = leased["db"]
        return {name for name, result in passed.items() if not result}

    def stopped(self, project, expecting=frozenset()):
        """The probes that fail. A busy machine loses packets, so a surprise is measured again."""
        for _ in range(self._rounds):
            forwarder = self.switch.pid
            self.settle()
            found = self._round(project)
            # A switch that has crashed looks like a cut.
            if self.switch.pid != forwarder:
                found = {"the switch itself"}
            if found == expecting:
                break
        return found
