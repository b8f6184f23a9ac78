"""Requests to Neutron as data. In any string, {name} is the id of an earlier answer."""

from __future__ import annotations

import dataclasses


class Resource(dict):
    """An answer's body. {name} gives its id, and {name[field]} a field."""

    def __format__(self, spec):
        return self["id"]


@dataclasses.dataclass(frozen=True)
class Call:
    method: str
    path: str
    body: dict | None = None
    # The name that the answer is kept under.
    name: str | None = None

    def named(self, name):
        return dataclasses.replace(self, name=name)


def _kind(collection):
    """ "/qos/policies" gives "policy"."""
    return collection.rpartition("/")[2].replace("-", "_").replace("ies", "ys").removesuffix("s")


def create(collection, /, **fields):
    return Call("POST", collection, {_kind(collection): fields})


def update(path, /, **fields):
    return Call("PUT", path, {_kind(path.rpartition("/")[0]): fields})


def action(path, /, **body):
    return Call("PUT", path, body)


def delete(path):
    return Call("DELETE", path)


def find(name, query):
    """Names the only result of a listing."""
    return Call("GET", query, name=name)


def fill(template, names):
    if isinstance(template, str):
        return template.format_map(names)
    if isinstance(template, list):
        return [fill(each, names) for each in template]
    if isinstance(template, dict):
        return {key: fill(value, names) for key, value in template.items()}
    return template


def unwrap(body):
    if len(body) == 1:
        (body,) = body.values()
    if isinstance(body, list):
        (body,) = body
    return Resource(body)
