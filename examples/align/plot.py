"""Draws each sample's depth along the genome, with its variants marked. Usage: plot.py BINS VARIANTS DEPTH..."""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure  # type: ignore[import]


def main(bins: int, variants: Path, depths: list[Path]) -> None:
    calls = list(csv.DictReader(variants.read_text().splitlines(), delimiter="\t"))
    figure = Figure(figsize=(8, 1 + 1.5 * len(depths)), layout="constrained")
    panels = figure.subplots(len(depths), sharex=True, squeeze=False)[:, 0]
    for panel, file in zip(panels, depths, strict=True):
        depth = [int(line.split()[2]) for line in file.read_text().splitlines()]
        width = len(depth) / bins
        panel.hist(range(len(depth)), bins=bins, weights=[reads / width for reads in depth])
        for call in calls:
            if call["sample"] == file.stem:
                panel.axvline(int(call["position"]), color="red")
        panel.set_ylabel(file.stem)
    figure.supxlabel("position in the genome")
    figure.supylabel("reads for each letter")
    figure.savefig(sys.stdout.buffer, format="svg")


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), sorted(map(Path, sys.argv[3:])))
