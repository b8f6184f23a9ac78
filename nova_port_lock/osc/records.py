"""What is alike in the commands for waivers, address locks and events."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Union

from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions
from osc_lib.command import command
from oslo_utils import uuidutils

from nova_port_lock import sdk
from nova_port_lock.osc import names, output
from nova_port_lock.osc.client import Client

_Record = Union[sdk.PortLockWaiver, sdk.AddressLock, sdk.PortLockEvent]


@dataclasses.dataclass(frozen=True)
class RecordType:
    sdk_class: type[_Record]
    noun: str
    headings: Mapping[str, str]
    # What a null means in these fields, which an empty cell wouldn't tell.
    nulls: Mapping[str, str]

    def _row(self, record: _Record, args: argparse.Namespace) -> output.Row:
        row: output.Row = {key: getattr(record, key) for key in self.headings}
        if not output.is_exact(args):
            row |= {key: ", ".join(value) for key, value in row.items() if isinstance(value, list)}
            row |= {key: words for key, words in self.nulls.items() if row[key] is None}
        return row

    def fields(self, records: Sequence[_Record], args: argparse.Namespace) -> output.Fields:
        """For several records, each field has a list of their values."""
        rows = [self._row(record, args) for record in records]
        lists = {key: [row[key] for row in rows] for key in self.headings}
        return output.fields(lists if len(rows) > 1 else rows[0], args)

    def table(
        self, client: Client, records: Sequence[_Record], args: argparse.Namespace
    ) -> output.Table:
        rows = [{key: getattr(record, key) for key in self.headings} for record in records]
        more = names.add(client, rows, self.headings) if args.long else {}
        shown = (row | self._row(record, args) for row, record in zip(rows, records))
        return output.table({**self.headings, **more}, shown, args)

    @contextlib.contextmanager
    def by_id(self, id_: str) -> Iterator[_Record]:
        unknown = exceptions.CommandError(f"No {self.noun} has the ID {id_!r}.")
        # Any other text would become part of the URL.
        if not uuidutils.is_uuid_like(id_):
            raise unknown
        try:
            yield self.sdk_class.existing(id=id_.lower())
        except sdk_exceptions.NotFoundException:
            raise unknown from None


def delete_each(given: Iterable[str], delete: Callable[[str], object], denied: str) -> None:
    """One failure doesn't stop the rest. In `denied`, {} stands for what was given."""
    failures = []
    for each in given:
        try:
            delete(each)
        except sdk_exceptions.ForbiddenException:
            failures.append(denied.format(each))
        except (exceptions.CommandError, sdk_exceptions.SDKException) as error:
            failures.append(str(error))
    if failures:
        raise exceptions.CommandError("\n".join(failures))


class ShowRecord(command.ShowOne):
    record_type: RecordType

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument("id", metavar="<id>", help=f"ID of the {self.record_type.noun}")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> output.Fields:
        network = Client(self.app.client_manager).network
        with self.record_type.by_id(parsed_args.id) as record:
            return self.record_type.fields([record.fetch(network)], parsed_args)


class DeleteRecords(command.Command):
    record_type: RecordType

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser, text = super().get_parser(prog_name), f"ID of the {self.record_type.noun}"
        parser.add_argument("id", metavar="<id>", nargs="+", help=text)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        network = Client(self.app.client_manager).network

        def delete(id_: str) -> None:
            with self.record_type.by_id(id_) as record:
                record.delete(network)

        denied = (
            f"You may not delete {self.record_type.noun} {{}}. That takes a member of its "
            "project, or an admin if an admin made it."
        )
        delete_each(parsed_args.id, delete, denied)
