"""Where a server stands in Nova, Neutron, OVN and on the hosts, in words that fit any server."""

import csv
import json
import time

from sandbox import ovn
from sandbox.libvirt.host import Host
from sandbox.packets.namespace import run
from sandbox.packets.switch import Switch
from tests.libvirt.support.patient import TIMEOUT
from tests.support.computes import HOST
from tests.support.user import ok
from tests.support.waiting import eventually


def _in_nova(admin, server):
    response = admin.nova.get(f"/servers/{server.id}")
    if response.status_code == 404:
        return None
    body = ok(response)["server"]
    return {
        "status": body["status"],
        "task": body["OS-EXT-STS:task_state"],
        "host": body[HOST],
        "flavor": body["flavor"]["original_name"],
    }


def _bindings(cloud, port_id):
    """By SQL, as the API lists only those of a port that a server has."""
    query = "SELECT host, status, vif_type FROM ml2_port_bindings WHERE port_id = %s"
    with cloud.database("neutron").connect() as connection:
        return sorted(map(tuple, connection.exec_driver_sql(query, (port_id,))))


def _in_neutron(admin, server, port):
    trunks = ok(admin.neutron.get("/trunks", params={"port_id": port["id"]}))["trunks"]
    return {
        "status": port["status"],
        "attached": port["device_id"] == server.id,
        "owner": port["device_owner"],
        "host": port["binding:host_id"],
        "bindings": _bindings(admin.cloud, port["id"]),
        "trunk": trunks[0]["status"] if trunks else None,
    }


def _rows(site, database, table, *columns):
    program = {"ovn-nb": "ovn-nbctl", "ovn-sb": "ovn-sbctl"}[database]
    options = [f"--db={ovn.remote(site, database)}", "--format=csv", "--data=bare"]
    found = run(program, *options, f"--columns={','.join(columns)}", "list", table)
    return list(csv.reader(found.splitlines()))[1:]


def _in_ovn(site, names):
    hosts = dict(_rows(site, "ovn-sb", "chassis", "_uuid", "hostname"))
    claims = dict(_rows(site, "ovn-sb", "port_binding", "logical_port", "chassis"))
    return {
        names[port]: {"up": up == "true", "host": hosts.get(claims.get(port))}
        for port, up in _rows(site, "ovn-nb", "logical_switch_port", "name", "up")
        if port in names
    }


def _on_host(site, name, server, names):
    host = Host(site, name)
    taps = {f"tap{port[:11]}": part for port, part in names.items()}
    devices = [link["ifname"] for link in json.loads(host.run("ip", "-json", "link"))]
    plugged = Switch(site, name).vsctl("list-ports", "br-int").split()
    virsh = ["virsh", "--connect=qemu:///system", "list", "--uuid"]
    return {
        "defined": server.id in host.run(*virsh, "--all"),
        "running": server.id in host.run(*virsh, "--state-running"),
        "taps": sorted(taps[each] for each in devices if each in taps),
        "ovs": sorted(taps[each] for each in plugged if each in taps),
    }


def _read(admin, server, names):
    site = admin.cloud.site
    ovn.settle(site)
    ports = admin.ports(id=list(names))
    return {
        "server": _in_nova(admin, server),
        "ports": {names[port["id"]]: _in_neutron(admin, server, port) for port in ports},
        "unknown ports": sum(port["id"] not in names for port in admin.ports(device_id=server.id)),
        "ovn": _in_ovn(site, names),
        **{host: _on_host(site, host, server, names) for host in site.computes},
    }


def settled(admin, server, names):
    """The state once it has stopped changing. `names` has the part of each port, by its id."""
    readings = [_read(admin, server, names)]

    def repeated():
        # Neutron hears from OVN a moment later, and nothing tells when it has.
        time.sleep(2)
        readings.append(_read(admin, server, names))
        return readings[-1] == readings[-2]

    eventually(repeated, TIMEOUT)
    return readings[-1]
