"""Time two things side by side."""

from __future__ import annotations

import collections
import dataclasses
import random
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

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
    # The lowest and the highest ratio among the repetitions.
    spread: tuple[float, float] | None = None

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.measured / self.baseline > self.limit

    def __str__(self) -> str:
        def words(ratio: float) -> str:
            return f"{1 / ratio:.0f}x faster" if ratio < 0.1 else f"{ratio:.2f}x"

        figures = f"{self.measured:.1f} against {self.baseline:.1f} {self.unit}"
        verdict = "MISSED" if self.missed else "met"
        target = "" if self.limit is None else f" (target {words(self.limit)}: {verdict})"
        spread = f" [{' to '.join(map(words, self.spread))}]" if self.spread else ""
        return f"{self.what}: {figures}, {words(self.measured / self.baseline)}{spread}{target}"


def spread_of(measured: Iterable[float], baselines: Iterable[float]) -> tuple[float, float]:
    ratios = [ours / theirs for ours, theirs in zip(measured, baselines)]
    return min(ratios), max(ratios)


def compare(
    what: str,
    measured: Sequence[float],
    baselines: Sequence[float],
    unit: str,
    limit: float | None = None,
) -> Result:
    """By the medians of several runs, each of which measured both."""
    ours, theirs = statistics.median(measured), statistics.median(baselines)
    return Result(what, ours, theirs, unit, limit, spread_of(measured, baselines))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Samples:
    """Times by name, gathered over any number of sittings."""

    def __init__(self, warm_up: int = 3) -> None:
        self._warm_up = warm_up
        self._times: dict[str, list[float]] = collections.defaultdict(list)
        self._medians: dict[str, list[float]] = collections.defaultdict(list)
        self._shuffle = random.Random(0).sample

    def take(self, trials: Mapping[str, Trial], rounds: int) -> None:
        """The trials take turns, so that the machine's load falls on all alike."""
        for number in range(-self._warm_up, rounds):
            for name in self._shuffle(list(trials), len(trials)):
                elapsed = seconds(trials[name]())
                if number >= 0:
                    self._times[name].append(elapsed)
        for name in trials:
            self._medians[name].append(statistics.median(self._times[name][-rounds:]))

    def result(self, what: str, measured: str, baseline: str, limit: float | None = None) -> Result:
        """Compare two of the trials by their medians. The spread is that of the sittings."""
        ours, theirs = (1000 * statistics.median(self._times[n]) for n in (measured, baseline))
        spread = spread_of(self._medians[measured], self._medians[baseline])
        return Result(what, ours, theirs, "ms", limit, spread)
