"""Which projects a list covers, and that its reader knows. Internal."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions

from nova_port_lock.osc import arguments
from nova_port_lock.osc.client import Client

LOG = logging.getLogger(__name__)

_Found = TypeVar("_Found")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", metavar="<project>", help="Only this project (name or ID)")
    arguments.add_domain(parser, "project")
    parser.add_argument(
        "--all-projects",
        action="store_true",
        help="Fail unless you may see those of every project",
    )


def filters(client: Client, args: argparse.Namespace) -> dict[str, Any]:
    if not args.project:
        return {}
    return {"project_id": client.ids.project(args.project, args.project_domain)}


def search(
    client: Client,
    args: argparse.Namespace,
    plural: str,
    find: Callable[..., _Found],
    filters: Mapping[str, Any],
    warn: bool = True,
) -> _Found:
    """Call `find`, which takes the filters and `all_projects` as the SDK's lists do.

    Where policy cuts the list short, that is an error with --all-projects, and else a warning.
    """
    required = getattr(args, "all_projects", False)
    only_own = "project_id" in filters and filters["project_id"] == client.ids.own_project
    if required or (warn and not only_own):
        try:
            return find(all_projects=True, **filters)
        except sdk_exceptions.ForbiddenException:
            if required:
                raise exceptions.CommandError(
                    f"You may not see the {plural} of all projects. Ask the cloud's operator for "
                    "a role that does, or leave out --all-projects."
                ) from None
        LOG.warning("You may not see the %s of all projects, so others' are left out.", plural)
    return find(**filters)
