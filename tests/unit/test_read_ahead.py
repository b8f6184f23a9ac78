import subprocess
import sys
import threading

import pytest

from nova_port_lock.sync.read_ahead import one_ahead


@pytest.mark.parametrize("items", [[], [None], [[], 0, "page"]])
def test_every_item_comes_in_order_even_an_empty_one(items):
    assert list(one_ahead(iter(items))) == items


def test_an_error_is_met_early_but_raised_in_its_turn():
    met = threading.Event()

    def pages():
        yield "first"
        met.set()
        raise OSError("the cell went down")

    reader = one_ahead(pages())

    assert next(reader) == "first"
    assert met.wait(60)
    with pytest.raises(OSError, match="the cell went down"):
        next(reader)


def test_a_fetch_that_hangs_does_not_keep_the_process_alive():
    program = """
import threading
from nova_port_lock.sync.read_ahead import one_ahead

def pages():
    yield "first"
    threading.Event().wait()

print(next(one_ahead(pages())))
"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=60) == b"first\n"
