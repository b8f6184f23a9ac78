"""Deleting a server that was never locked, which every cloud pays for.

The cell's compute and conductor do the work, so one cell runs our hooks and the other
is stock, each with a Nova API and a Neutron of its kind. The cells swap sides.
"""

import functools
import time
from collections.abc import Callable, Iterator

import sqlalchemy as sa

from benchmarks.api_calls import QUIET_NEUTRON, QUIET_STOCK_NEUTRON, Api
from benchmarks.measure import Result, Samples
from sandbox import SandboxError, config
from sandbox.cloud import Cloud

_PORTS = 4
_HOSTS = {"cell1": "compute1", "cell2": "compute3"}
# Nova closes this event last of all, after our release of the lock.
_OUTCOME = sa.text(
    "SELECT result FROM instance_actions_events JOIN instance_actions a ON a.id = action_id"
    " WHERE instance_uuid = :server AND event = 'compute_terminate_instance'"
)


def _give_each_cell_a_zone(cloud: Cloud) -> None:
    """So that a member can choose the cell."""
    admin, url = Api(cloud).http, cloud.site.url("nova-api") + "/v2.1/os-aggregates"
    for cell, host in _HOSTS.items():
        made = admin.post(url, json={"aggregate": {"name": cell, "availability_zone": cell}})
        action = f"{url}/{made.json()['aggregate']['id']}/action"
        admin.post(action, json={"add_host": {"host": host}})


def deleting(cloud: Cloud, rounds: int) -> Iterator[Result]:
    _give_each_cell_a_zone(cloud)
    api, samples = Api(cloud, "alice"), Samples(warm_up=1)
    network = api.network("10.8.0.0/24")
    databases = {
        cell: sa.create_engine(
            cloud.site.database_url(f"nova_{cell}"), isolation_level="AUTOCOMMIT"
        )
        for cell in _HOSTS
    }

    def delete(nova: str, cell: str, server: str) -> None:
        api.http.delete(f"{nova}/v2.1/servers/{server}")
        with databases[cell].connect() as connection:
            while not (outcome := connection.scalar(_OUTCOME, {"server": server})):
                time.sleep(0.01)
        if outcome != "Success":
            raise SandboxError(f"Deleting server {server} ended in {outcome}.")

    def trial(nova: str, cell: str) -> Callable[[], object]:
        server = api.boot(network, _PORTS, availability_zone=cell)
        return functools.partial(delete, nova, cell, server)

    with (
        cloud.extra_api("neutron-ours", "neutron", QUIET_NEUTRON) as our_neutron,
        cloud.extra_api("neutron-stock", "neutron", QUIET_STOCK_NEUTRON) as stock_neutron,
    ):
        ours: config.Config = {"neutron": {"endpoint_override": our_neutron}}
        stock = config.merge(config.STOCK_NOVA, {"neutron": {"endpoint_override": stock_neutron}})
        for our_cell, stock_cell in (("cell1", "cell2"), ("cell2", "cell1")):
            with (
                cloud.extra_api("nova-ours", "nova", ours) as our_nova,
                cloud.extra_api("nova-stock", "nova", stock) as stock_nova,
                cloud.daemons_with(ours, _HOSTS[our_cell], f"conductor-{our_cell}"),
                cloud.daemons_with(stock, _HOSTS[stock_cell], f"conductor-{stock_cell}"),
            ):
                trials = {
                    "ours": functools.partial(trial, our_nova, our_cell),
                    "stock": functools.partial(trial, stock_nova, stock_cell),
                }
                for _ in range(2):
                    samples.take(trials, rounds)
    yield samples.result(f"delete a never-locked server with {_PORTS} ports", "ours", "stock", 1.1)
