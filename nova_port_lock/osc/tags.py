"""openstack port lock tag list. Internal."""

from __future__ import annotations

import argparse
import functools
from typing import Any

from osc_lib.command import command

from nova_port_lock import api, sdk
from nova_port_lock.osc import output, scope
from nova_port_lock.osc.client import Client, missing

_HEADINGS = {"type": "Resource Type", "id": "Resource", "name": "Name", "project_id": "Project"}
_CANNOT_TELL = "can't tell whether you see the tags of all projects"


class ListTagged(command.Lister):
    """List the resources that have the tag lock-exempt"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        scope.add_options(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = Client(self.app.client_manager)
        client.require_extension()
        # The route that tells came with waivers.
        can_tell = client.has(api.WAIVER_ALIAS)
        if parsed_args.all_projects:
            client.require(api.WAIVER_ALIAS, _CANNOT_TELL)
        elif not can_tell:
            self.log.warning(missing(api.WAIVER_ALIAS, _CANNOT_TELL))
        find = functools.partial(sdk.tagged_resources, client.network)
        filters = scope.filters(client, parsed_args)
        found = scope.search(client, parsed_args, "tags", find, filters, warn=can_tell)
        rows = (
            {"type": kind, "id": each.id, "name": each.label, "project_id": each.project_id}
            for kind, resources in found.items()
            for each in resources
        )
        return output.table(_HEADINGS, rows, parsed_args)
