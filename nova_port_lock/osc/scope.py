"""Which projects a list covers, and that its reader knows."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Callable, Mapping
from typing import TypeVar

from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions

from nova_port_lock.osc import arguments
from nova_port_lock.osc.client import Client

LOG = logging.getLogger(__name__)

Filters = dict[str, object]
_Found = TypeVar("_Found")


def add_options(parser: argparse.ArgumentParser) -> None:
    arguments.add_repeatable(parser, ["project"], "Only this {}")
    arguments.add_domain(parser, "project")
    text = "Fail unless you may see those of every project"
    parser.add_argument("--all-projects", action="store_true", help=text)


def project_ids(client: Client, args: argparse.Namespace) -> list[str]:
    return [client.identity_id("project", each, args.project_domain) for each in args.project]


def search(
    client: Client,
    args: argparse.Namespace,
    plural: str,
    find: Callable[..., _Found],
    filters: Mapping[str, object],
    shared: bool = False,
) -> _Found:
    """Call one of the SDK's lists with the filters, and with those of `add_options`.

    A list that policy cuts short is an error with --all-projects. It gets a warning where its
    reader expects other projects' too: an admin, or whoever asks about another project, or about
    a resource that may be `shared` with one.
    """
    if projects := project_ids(client, args):
        filters = {**filters, "project_id": projects}
    others = set(projects) - {client.token.project_id}
    if args.all_projects or others or (not projects and (shared or client.has_admin_role)):
        try:
            return find(client.network, all_projects=True, **filters)
        except sdk_exceptions.ForbiddenException:
            if args.all_projects:
                raise exceptions.CommandError(
                    f"You may not see the {plural} of all projects. Ask the cloud's operator for "
                    "a role that does, or leave out --all-projects."
                ) from None
        LOG.warning("You may not see the %s of all projects, so others' are left out.", plural)
    return find(client.network, **filters)
