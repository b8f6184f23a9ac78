"""The addresses of Horizon's pages."""

import pytest


def both_dashboards(project=(), admin=()):
    """Run as a member in the project dashboard and as an admin in theirs, each with these marks."""
    cases = [
        pytest.param("alice", "project", marks=project),
        pytest.param("admin", "admin", marks=admin),
    ]
    return pytest.mark.parametrize(("name", "dashboard"), cases)


def instance(server, dashboard="project", tab="overview"):
    page = "detail" if dashboard == "admin" else ""
    return f"/{dashboard}/instances/{server.id}/{page}?tab=instance_details__{tab}"


def lock_tab(server, dashboard="project"):
    return instance(server, dashboard, "port_lock")


def ports_tab(network, dashboard="project"):
    return f"/{dashboard}/networks/{network}/detail?tab=network_tabs__ports_tab"


def subnets_tab(network, dashboard="project"):
    return f"/{dashboard}/networks/{network}/detail?tab=network_tabs__subnets_tab"


def port(port_id, dashboard="project"):
    return f"/{dashboard}/networks/ports/{port_id}/detail?tab=port_details__overview"
