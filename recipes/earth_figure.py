"""Draws the probability of land of each run in a folder, beside the truth: earth_figure.py RUNS FILE.png"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.colors import LinearSegmentedColormap

COLOURS = LinearSegmentedColormap.from_list("earth", ["#1f5c99", "#f2e2b1"])

panels = {}
for run in sorted(Path(sys.argv[1]).glob("*/*/run.json"), key=lambda path: json.loads(path.read_text())["started"]):
    rows = [json.loads(line) for line in run.with_name("rollouts.jsonl").read_text().splitlines()]
    rows.sort(key=lambda row: (-row["facts"]["lat"], row["facts"]["lon"]))
    name = "/".join(Path(json.loads(run.read_text())["model"]).parts[-2:])
    panels["untrained" if "untrained" in name else name] = [row["completion"]["measures"]["p_land"] for row in rows]
panels["the truth"] = [row["truth"] for row in rows]

width = len({row["facts"]["lon"] for row in rows})
figure, places = plt.subplots(2, 3, figsize=(12, 4.6), layout="constrained")
for place, (name, values) in zip(places.flat, panels.items(), strict=True):
    place.imshow([values[start : start + width] for start in range(0, len(values), width)], COLOURS, vmin=0, vmax=1)
    place.set_title(name)
    place.axis("off")
figure.savefig(sys.argv[2], dpi=110)
