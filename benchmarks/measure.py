"""Time two things side by side."""

import dataclasses
import statistics
import time
from collections.abc import Callable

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


def compare(what: str, ours: Trial, baseline: Trial, pairs: int, limit: float | None) -> Result:
    """Medians of alternating runs, so that the machine's mood falls on both alike."""
    times: dict[Trial, list[float]] = {ours: [], baseline: []}
    warm_up = max(3, pairs // 10)
    for number in range(warm_up + pairs):
        for trial in (ours, baseline) if number % 2 else (baseline, ours):
            times[trial].append(seconds(trial()))
    measured, base = (1000 * statistics.median(times[t][warm_up:]) for t in (ours, baseline))
    return Result(what, measured, base, "ms", limit)
