"""A program that follows a released manual keeps working."""

import re
import subprocess

from sandbox import CHECKOUT
from tests.upgrade.story import COMMITS


def examples(manual):
    return re.findall(r"```python\n(.*?)```", manual, re.S)


def test_the_examples_that_the_sdks_tests_run_are_all_of_release_1_2s_unchanged():
    show = ["git", "show", f"{COMMITS['1.2']}:docs/reference/sdk.md"]
    released = subprocess.check_output(show, cwd=CHECKOUT, text=True)
    tested = (CHECKOUT / "tests" / "functional" / "sdk_examples_1.2.md").read_text()

    assert examples(tested) == examples(released) != []
