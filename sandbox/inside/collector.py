"""Run Python's garbage collector less often, since the tests mostly wait for the CPU."""

import gc


def pause() -> None:
    """Collecting during the imports frees little and slows every start."""
    gc.disable()


def resume() -> None:
    """What start-up made lives on, so no collection needs to look at it."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    gc.enable()
