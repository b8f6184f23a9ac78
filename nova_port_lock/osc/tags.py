"""openstack port lock tag list."""

from __future__ import annotations

import argparse

from osc_lib.command import command

from nova_port_lock import sdk
from nova_port_lock.osc import output, scope
from nova_port_lock.osc.client import Client

_HEADINGS = {"type": "Resource Type", "id": "Resource", "name": "Name", "project_id": "Project"}


class ListTagged(command.Lister):
    """List the resources that have the tag lock-exempt"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        scope.add_options(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> output.Table:
        client = Client(self.app.client_manager)
        found = scope.search(client, parsed_args, "tags", sdk.tagged_resources, {})
        rows = (
            {"type": kind, "id": each.id, "name": each.label, "project_id": each.project_id}
            for kind, resources in found.items()
            for each in resources
        )
        return output.table(_HEADINGS, rows, parsed_args)
