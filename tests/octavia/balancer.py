"""A load balancer as its owner sees it, and what it has made in Nova and Neutron."""

import time

from keystoneauth1 import adapter

from tests.support.user import Server, ok
from tests.support.waiting import eventually


def _octavia(user):
    url = user.cloud.site.url("octavia") + "/v2"
    return adapter.Adapter(user.session, endpoint_override=url, raise_exc=False)


def _statuses(tree):
    """Those of every part: a member can be in ERROR beneath an ACTIVE load balancer."""
    if isinstance(tree, dict):
        yield from filter(None, [tree.get("provisioning_status")])
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _statuses(branch)


def everything(admin):
    """The ids of all that a load balancer could leak."""
    lists = [
        ok(admin.nova.get("/servers?all_tenants=1"))["servers"],
        admin.ports(fields="id"),
        ok(admin.neutron.get("/security-groups?fields=id"))["security_groups"],
    ]
    return {each["id"] for found in lists for each in found}


class Balancer:
    def __init__(self, owner, admin, members=(), **vip):
        """Ask for one, with a listener and a pool if it has members. It is not built yet."""
        self._api, self._admin = _octavia(owner), admin
        if members:
            pool = {"name": "web", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}
            pool["members"] = list(members)
            listener = {"name": "web", "protocol": "TCP", "protocol_port": 80}
            vip["listeners"] = [{**listener, "default_pool": pool}]
        made = ok(self._api.post("/lbaas/loadbalancers", json={"loadbalancer": vip}))
        self.body = made["loadbalancer"]
        self.id, self.vip_port = self.body["id"], self.body["vip_port_id"]
        self._path = f"/loadbalancers/{self.id}"

    @property
    def listener(self):
        return f"/listeners/{self.body['listeners'][0]['id']}"

    @property
    def members(self):
        return f"/pools/{self.body['pools'][0]['id']}/members"

    def settle(self):
        """ACTIVE, DELETED, or ERROR if any part is. The API answers before the worker has tried."""

        def outcome():
            time.sleep(1)
            response = self._api.get(f"/lbaas{self._path}")
            if response.status_code == 404:
                return "DELETED"
            status = ok(response)["loadbalancer"]["provisioning_status"]
            return not status.startswith("PENDING") and status

        status = eventually(outcome, timeout=600)
        if status == "ACTIVE" and "ERROR" in _statuses(self.get(f"{self._path}/status")):
            return "ERROR"
        return status

    def get(self, path):
        return ok(self._api.get(f"/lbaas{path}"))

    def change(self, method, path, **body):
        ok(self._api.request(f"/lbaas{path}", method, json=body or None))
        return self.settle()

    def delete(self):
        return self.change("DELETE", f"{self._path}?cascade=true")

    def fail_over(self):
        ok(_octavia(self._admin).put(f"/lbaas{self._path}/failover"))
        return self.settle()

    @property
    def amphora(self):
        query = {"loadbalancer_id": self.id, "status": "ALLOCATED"}
        (found,) = ok(_octavia(self._admin).get("/octavia/amphorae", params=query))["amphorae"]
        server = Server(self._admin.cloud, found["compute_id"], f"amphora-{found['id']}")
        server.ports = [port["id"] for port in self._admin.ports(device_id=server.id)]
        return server

    @property
    def networks(self):
        """Those that its amphora is plugged into."""
        return {port["network_id"] for port in self._admin.ports(device_id=self.amphora.id)}

    def parts(self):
        """Its share of `everything`."""
        amphora = self.amphora
        groups = ok(self._admin.neutron.get(f"/security-groups?name=lb-{self.id}"))
        (group,) = groups["security_groups"]
        return {amphora.id, *amphora.ports, self.vip_port, group["id"]}
