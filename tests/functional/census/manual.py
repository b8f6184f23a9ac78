"""The tables of docs/reference/open.md. To print them: python -m tests.functional.census.manual"""

from tests.functional.census import neutron_routes, nova_routes
from tests.functional.census.classes import OPEN


def _table(heading, rows):
    lines = [" | ".join(heading), *(" | ".join(row) for row in rows)]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def _open(entries):
    rows = [(entry.what, entry.why) for entry in entries if entry.kind == OPEN]
    return _table(("Request", "Why it stays open"), rows)


def _releasing(service, entries):
    for entry in entries:
        if entry.releases:
            routes = ", ".join(f"`{route}`" for route in entry.routes)
            yield service, routes, entry.releases


def tables():
    gaps = [(gap.what, gap.why) for gap in neutron_routes.GAPS]
    releasing = [
        *_releasing("Neutron", neutron_routes.ENTRIES),
        *_releasing("Nova", nova_routes.ENTRIES),
    ]
    return [
        _table(("Request", "Why it stays open"), gaps),
        _open(neutron_routes.ENTRIES),
        _open(nova_routes.ENTRIES),
        _table(("Service", "Route", "What it would release"), releasing),
    ]


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
