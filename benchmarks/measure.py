"""Time two things side by side."""

from __future__ import annotations

import collections
import dataclasses
import random
import statistics
import time
from collections.abc import Callable, Mapping

_WARM_UP = 3

# Does any untimed preparation, and returns the action to time.
Trial = Callable[[], Callable[[], object]]


@dataclasses.dataclass(frozen=True)
class Result:
    what: str
    measured: float
    baseline: float
    unit: str
    # The highest ratio that meets the target, if there is one.
    limit: float | None = None

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.measured / self.baseline > self.limit

    def __str__(self) -> str:
        def words(ratio: float) -> str:
            return f"{1 / ratio:.0f}x faster" if ratio < 0.1 else f"{ratio:.2f}x"

        figures = f"{self.measured:.1f} against {self.baseline:.1f} {self.unit}"
        verdict = "MISSED" if self.missed else "met"
        target = "" if self.limit is None else f" (target {words(self.limit)}: {verdict})"
        return f"{self.what}: {figures}, {words(self.measured / self.baseline)}{target}"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Samples:
    """Times by name, gathered over any number of sittings."""

    def __init__(self) -> None:
        self._times: dict[str, list[float]] = collections.defaultdict(list)
        self._shuffle = random.Random(0).sample

    def take(self, trials: Mapping[str, Trial], rounds: int) -> None:
        """The trials take turns, so that the machine's load falls on all alike."""
        for number in range(-_WARM_UP, rounds):
            for name in self._shuffle(list(trials), len(trials)):
                elapsed = seconds(trials[name]())
                if number >= 0:
                    self._times[name].append(elapsed)

    def median_ms(self, name: str) -> float:
        return 1000 * statistics.median(self._times[name])
