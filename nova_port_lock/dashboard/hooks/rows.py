"""Add a column or row actions to one of Horizon's tables."""

from __future__ import annotations

from typing import Any

from horizon import tables

from nova_port_lock.patching import Call, Wrapper


def wrapping(data: object) -> dict[str, str]:
    """For cell_attributes_getter: a long word wraps, and leaves the other columns their room."""
    return {"style": "overflow-wrap: anywhere; min-width: 5em; max-width: 20em"}


def add_column(table: Any, column: Any) -> None:
    column.cell_attributes_getter = wrapping
    table.columns[column.name] = column
    if "actions" in table.columns:
        table.columns.move_to_end("actions")
    table._populate_data_cache()


def with_actions(*links: type[tables.LinkAction]) -> Wrapper:
    """For get_row_actions. A link takes the place of Horizon's action of the same name."""

    def wrapper(call: Call) -> list[Any]:
        table, datum, actions = call["self"], call["datum"], call.proceed()
        for link in (each() for each in links):
            link.associate_with_table(table)
            link.datum = datum
            if not table._filter_action(link, table.request, datum):
                continue
            link.bound_url = link.get_link_url(datum)
            names = [action.name for action in actions]
            if link.name in names:
                actions[names.index(link.name)] = link
            else:
                # Horizon keeps the first action as the row's button, and Delete at the end.
                actions.insert(max(1, len(actions) - 1), link)
        return list(actions)

    return wrapper
