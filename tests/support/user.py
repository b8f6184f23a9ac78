"""A user of the sandbox, who speaks plain HTTP."""

import copy
import dataclasses
import functools
import itertools
import uuid

import sqlalchemy as sa
from keystoneauth1 import adapter

from nova_port_lock import api
from sandbox import seed
from tests.support.waiting import eventually

_subnet_numbers = itertools.count(1)


@functools.cache
def _engine(url):
    """Pooled, as connecting costs more than all else in a wait. Some tests restart the server."""
    return sa.create_engine(url, pool_pre_ping=True)


def ok(response):
    assert response.ok, f"{response.status_code}: {response.text}"
    return response.json() if response.content else None


def refusal(response, kind=api.PORT_LOCKED):
    """The message of a 409 of that type from Neutron."""
    assert response.status_code == 409, response.text
    error = response.json()["NeutronError"]
    assert error["type"] == kind, error
    return error["message"]


def new_id():
    return str(uuid.uuid4())


@dataclasses.dataclass
class Server:
    cloud: object = dataclasses.field(repr=False)
    id: str
    name: str
    # In no particular order.
    ports: list[str] = dataclasses.field(default_factory=list)

    @property
    def port(self):
        (only,) = self.ports
        return only


class User:
    def __init__(self, cloud, name, nova_url=None, neutron_url=None, **scope):
        self.cloud = cloud
        self.name = name
        self.session = seed.log_in(cloud.site, name, **scope)
        self.id = self.session.get_user_id()
        self.project = self.session.get_project_id()
        common = {"session": self.session, "raise_exc": False}
        self.neutron = adapter.Adapter(
            endpoint_override=(neutron_url or cloud.site.url("neutron")) + "/v2.0", **common
        )
        self.nova = adapter.Adapter(
            endpoint_override=(nova_url or cloud.site.url("nova-api")) + "/v2.1",
            service_type="compute",
            default_microversion="2.90",
            **common,
        )

    def through(self, **urls):
        """The same user, at another API process."""
        return User(self.cloud, self.name, **urls)

    def sending(self, headers):
        """The same user, whose requests to Neutron carry these headers."""
        user = copy.copy(self)
        user.neutron = copy.copy(self.neutron)
        user.neutron.additional_headers = headers
        return user

    def vouched_for(self, service, headers=None):
        """As a service sends a user's request: with its own token beside the user's."""
        return self.sending({"X-Service-Token": service.session.get_token(), **(headers or {})})

    # Neutron

    def create(self, kind, **fields):
        path = f"/{kind.replace('_', '-')}s"
        return ok(self.neutron.post(path, json={kind: fields}))[kind]

    def network(self, **fields):
        """A new network with an IPv4 subnet."""
        network = self.create("network", **fields)["id"]
        cidr = f"10.{next(_subnet_numbers)}.0.0/24"
        self.create("subnet", network_id=network, cidr=cidr, ip_version=4)
        return network

    def routed_network(self):
        """A new network behind a new router that has a gateway: the ids of both."""
        network = self.network()
        router = self.create("router", external_gateway_info={"network_id": self.public})["id"]
        interface = {"subnet_id": self.subnet_of(network)}
        ok(self.neutron.put(f"/routers/{router}/add_router_interface", json=interface))
        return network, router

    def subnet_of(self, network):
        return ok(self.neutron.get(f"/networks/{network}"))["network"]["subnets"][0]

    @property
    def private(self):
        return ok(self.neutron.get("/networks?name=private"))["networks"][0]["id"]

    @property
    def public(self):
        return ok(self.neutron.get("/networks?name=public"))["networks"][0]["id"]

    def new_port(self, network_id=None, **fields):
        return self.create("port", network_id=network_id or self.private, **fields)["id"]

    def port(self, port_id):
        return ok(self.neutron.get(f"/ports/{port_id}"))["port"]

    def ports(self, **filters):
        return ok(self.neutron.get("/ports", params=filters))["ports"]

    def update_port(self, port_id, **fields):
        return self.neutron.put(f"/ports/{port_id}", json={"port": fields})

    def delete_port(self, port_id):
        return self.neutron.delete(f"/ports/{port_id}")

    def port_lock(self, server_id):
        """The lock in Neutron, or None."""
        found = ok(self.neutron.get("/port-locks", params={"id": server_id}))["port_locks"]
        return found[0] if found else None

    # Nova

    def start_boot(self, networks=None, name=None, **fields):
        name = name or f"vm-{new_id()[:8]}"
        images = ok(self.session.get(self.cloud.site.url("glance") + "/v2/images?name=tiny"))
        body = {
            "name": name,
            "flavorRef": "small",
            "imageRef": images["images"][0]["id"],
            "networks": networks or [{"uuid": self.private}],
            **fields,
        }
        created = ok(self.nova.post("/servers", json={"server": body}))
        return Server(self.cloud, created["server"]["id"], name)

    def boot(self, networks=None, **fields):
        server = self.start_boot(networks, **fields)
        self.wait(server, "ACTIVE")
        server.ports = [port["id"] for port in self.ports(device_id=server.id)]
        return server

    def show(self, server):
        return ok(self.try_show(server))["server"]

    def try_show(self, server):
        return self.nova.get(f"/servers/{server.id}")

    def _busy(self, server):
        """By SQL: showing a server makes Neutron work, so polling that would slow Nova down."""
        query = (
            "SELECT deleted = 0 AND (task_state IS NOT NULL OR vm_state = 'building')"
            f" FROM instances WHERE uuid = '{server.id}' AND NOT hidden"
        )
        for cell in self.cloud.site.cells:
            with _engine(self.cloud.site.database_url(f"nova_{cell}")).connect() as connection:
                if connection.exec_driver_sql(query).scalar():
                    return True
        return False

    def wait(self, server, status):
        def arrived():
            if self._busy(server):
                return False
            body = self.show(server)
            assert status == "ERROR" or body["status"] != "ERROR", body.get("fault")
            # Nova clears the host a moment after it sets this status.
            if status == "SHELVED_OFFLOADED" and body["hostId"]:
                return False
            return body["status"] == status and body["OS-EXT-STS:task_state"] is None and body

        return eventually(arrived)

    def act(self, server, action, arguments=None, **options):
        return self.nova.post(f"/servers/{server.id}/action", json={action: arguments}, **options)

    def lock(self, server, reason=None):
        ok(self.act(server, "lock", {"locked_reason": reason} if reason else None))

    def unlock(self, server):
        ok(self.act(server, "unlock"))

    def attach(self, server, **what):
        path = f"/servers/{server.id}/os-interface"
        attachment = ok(self.nova.post(path, json={"interfaceAttachment": what}))
        return attachment["interfaceAttachment"]["port_id"]

    def detach(self, server, port_id, result="Success"):
        response = self.nova.delete(f"/servers/{server.id}/os-interface/{port_id}")
        ok(response)
        request = response.headers["X-OpenStack-Request-ID"]

        def events():
            action = ok(self.nova.get(f"/servers/{server.id}/os-instance-actions/{request}"))
            return [event["result"] for event in action["instanceAction"]["events"]]

        assert eventually(lambda: [each for each in events() if each]) == [result]

    def hard_reboot(self, server):
        ok(self.act(server, "reboot", {"type": "HARD"}))
        return self.wait(server, "ACTIVE")

    def wait_gone(self, server):
        def gone():
            if self._busy(server):
                return False
            response = self.try_show(server)
            if response.status_code == 404:
                return True
            body = ok(response)["server"]
            assert body["status"] != "ERROR" or body["OS-EXT-STS:task_state"], body.get("fault")

        eventually(gone)

    def delete(self, server):
        ok(self.nova.delete(f"/servers/{server.id}"))
        self.wait_gone(server)

    def assert_nothing_left(self, server):
        assert self.ports(device_id=server.id) == []
        eventually(lambda: self.port_lock(server.id) is None)
        with self.cloud.database("neutron").connect() as connection:
            bound = connection.exec_driver_sql("SELECT port_id FROM ml2_port_bindings").scalars()
            remaining = {port["id"] for port in self.ports(id=server.ports or ["none"])}
            assert set(bound) & set(server.ports) == remaining
