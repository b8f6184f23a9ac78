"""What the CLI makes of the text that users type, and that it prints."""

import argparse
import types

import pytest

from nova_port_lock.osc import address_locks, commands, events, output, tags, waivers

COMMANDS = [
    *(commands.ListPortLocks, tags.ListTagged, waivers.CreateWaiver, waivers.ListWaivers),
    *(address_locks.CreateAddressLock, address_locks.ListAddressLocks, events.ListEvents),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_that_names_something_takes_an_unset_variable(command, capsys):
    parser = command(types.SimpleNamespace(), None).get_parser("openstack")
    naming = [
        each
        for each in parser._actions
        if "ID" in (each.help or "") and each.nargs != 0 and each.dest != "max_width"
    ]

    assert len(naming) >= 2
    for action in naming:
        (flag,) = action.option_strings
        with pytest.raises(SystemExit):
            parser.parse_args([flag, ""])
        assert f"error: argument {flag}: " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(1,1)", "'@SUM(1,1)"),
        ("+1", "'+1"),
        (" -1", "' -1"),
        ("\t=1", r"\t=1"),
        ("a;=1,=2", "a;'=1,'=2"),
        ("month-end, a=b", "month-end, a=b"),
    ],
)
def test_no_cell_of_a_csv_starts_a_formula(text, cell):
    def shown(formatter):
        args = argparse.Namespace(formatter=formatter)
        return output.table({"reason": "Reason"}, [{"reason": text}], args)[1]

    assert shown("csv") == [[cell]]
    assert shown("json") == [[text]]
