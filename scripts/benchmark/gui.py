"""What a pass of the GUI takes with many draws, against few."""

import json
import os
from pathlib import Path

from .bench import Bench, run, say
from .report import Samples, Table, verdict

FEW, MANY = 1_000, 100_000
GOAL = 2


def capture(bench: Bench, draws: int) -> Path:
    """With two frames and with stacks, so that every panel has something to show."""
    file = bench.work / f"{draws}.flcap"
    city = [bench.city[0], "--draws", str(draws), "--texture-mib", "16", "--mapped-mib", "64", "--frames", "3"]
    options = ["--frame", "1", "--frames", "2", "--stacks", "-o", str(file)]
    run([bench.framelight, "capture", *options, "--", *city, *bench.city[1:]])
    return file


def measure(bench: Bench) -> Table:
    say("gui: on a software driver, the replays behind the panels take some minutes")
    output = run([os.environ["GUI_LAYOUT"], bench.framelight, capture(bench, FEW), capture(bench, MANY)]).stdout
    headings = ["In view", f"{FEW:,} draws, ms a pass", f"{MANY:,} draws", "Ratio", "Goal", "Met"]
    table = Table("Laying out the GUI", headings, {})
    for scene in map(json.loads, output.splitlines()):
        times = table.samples[scene["scene"]] = Samples(zip(("few", "many"), scene["ms"], strict=True))
        ratio = times.median("many") / times.median("few")
        table.rows.append([scene["scene"], *map(times.cell, times), f"{ratio:.2f}", str(GOAL), verdict(ratio <= GOAL)])
    table.notes.append("These are of passes, not of rounds. Before each row, the GUI had ceased to ask for repaints.")
    return table
