"""What a benchmark measures, and how its repeats are summed up."""

from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    def verdict(self, values: list[float]) -> str:
        misses = sum(not self._allows(value) for value in values)
        outcome = f"met in {len(values) - misses} of {len(values)}"
        if self.at_least is not None:
            return f"at least {self.at_least:g}: {outcome}"
        return f"at most {self.at_most:g}: {outcome}" if self.at_most is not None else ""

    def _allows(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (self.at_most is None or value <= self.at_most)


Sample = dict[Figure, float]


def show(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def tabulate(samples: dict[Figure, list[float]]) -> str:
    rows = [("", "median", "", "range", "target")]
    for figure, values in samples.items():
        spread = f"{show(min(values))} to {show(max(values))}"
        rows.append((figure.name, show(median(values)), figure.unit, spread, figure.verdict(values)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "{:<{}}  {:>{}} {:<{}}  {:<{}}  {:<{}}"
    return "\n".join(
        layout.format(*(part for cell in zip(row, widths, strict=True) for part in cell)).rstrip() for row in rows
    )
