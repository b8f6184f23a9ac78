"""What the census says about a route, and how it names one."""

from __future__ import annotations

import dataclasses
import re

HELD, HARMLESS, OPEN = "held", "harmless", "open"


@dataclasses.dataclass(frozen=True)
class Entry:
    kind: str
    routes: tuple[str, ...]
    # What a lock refuses there, why nothing needs refusing, or why it stays open.
    why: str
    # For an open entry, the request in the manual's words.
    what: str = ""
    # The address that it can release, which an address lock must keep. Empty if there is none.
    releases: str = ""


@dataclasses.dataclass(frozen=True)
class Gap:
    """Requests that go through although their routes are held, and can cut some traffic."""

    what: str
    why: str


def held(why, *routes, releases=""):
    """A server's lock refuses some requests there. Each route has an example in examples.py."""
    return Entry(HELD, routes, why, releases=releases)


def harmless(why, *routes, releases=""):
    """No request there takes anything from a locked server."""
    return Entry(HARMLESS, routes, why, releases=releases)


def left_open(what, why, *routes, releases=""):
    return Entry(OPEN, routes, why, what, releases)


def on(collection, methods="POST PUT DELETE"):
    """The usual routes of a collection: POST on itself, and the others on a member."""
    return [
        f"{method} {collection}{'' if method == 'POST' else '/{id}'}" for method in methods.split()
    ]


def actions(prefix, names):
    return [f"{prefix}{name}" for name in names.split()]


def find(entries, method, path, body=None):
    """The route of a request, and its entry."""
    request = f"{method} {path}"
    if path.endswith("/action"):
        request += f" {next(iter(body))}"
    for entry in entries:
        for route in entry.routes:
            if re.fullmatch(route.replace("{id}", "[^/]+"), request):
                return route, entry
    raise LookupError(f"{request} is not in the census")
