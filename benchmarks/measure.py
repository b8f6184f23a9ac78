"""Time two things side by side."""

import dataclasses
import random
import statistics
import time
from collections.abc import Callable, Sequence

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


def medians(trials: Sequence[Trial], rounds: int) -> list[float]:
    """Milliseconds for each. They take turns, so the machine's mood falls on all alike."""
    times: dict[Trial, list[float]] = {trial: [] for trial in trials}
    warm_up = max(3, rounds // 10)
    shuffle = random.Random(0).sample
    for _ in range(warm_up + rounds):
        for trial in shuffle(trials, len(trials)):
            times[trial].append(seconds(trial()))
    return [1000 * statistics.median(times[trial][warm_up:]) for trial in trials]
