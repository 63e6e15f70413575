"""The measures that are compared with RenderDoc's, and the share of its figure that each may reach."""

from fractions import Fraction
from typing import NamedTuple

from .report import Samples, Table, verdict


class Measure(NamedTuple):
    name: str
    title: str
    goal_on_cpu: str
    goal_on_gpu: str


MEASURES = [
    Measure("added_record_and_submit_ms", "Added to recording and submitting, ms", "1/4", ""),
    Measure("added_frame_ms", "Added to a frame, ms", "", "1/8"),
    Measure("stall_ms", "Stall at a capture, ms", "1/10", "1/10"),
    Measure("file_mib", "File size, MiB", "0.6", "0.6"),
    Measure("events_ms", "Open, until the event list, ms", "1/10", "1/10"),
    Measure("first_image_ms", "Open, until the first image, ms", "1", "1"),
    Measure("step_ms", "Step to the next draw, with its image, ms", "1/8", "1/8"),
    Measure("jump_ms", "Jump to a random draw, with its image, ms", "1/4", "1/4"),
    Measure("first_history_ms", "First pixel history, ms", "1/3", "1/3"),
    Measure("next_history_ms", "History of another pixel, ms", "1/8", "1/8"),
    Measure("timeline_ms", "Timeline, per sample, ms", "2", "1/2"),
    Measure("in_frame_ms", "The same with `--in-frame`, which isolates no draw, ms", "", "1/2"),
    Measure("peak_mib", "Peak memory of replay, MiB", "0.5", "0.5"),
]


def comparison(title: str, ours: Samples, theirs: Samples, on_cpu: bool) -> Table:
    headings = ["Measure", "Framelight", "RenderDoc", "Ratio", "Goal", "Met"]
    table = Table(title, headings, {"Framelight": ours, "RenderDoc": theirs})
    for name, words, goal_on_cpu, goal_on_gpu in MEASURES:
        if name not in ours:
            continue
        goal, ratio, met = goal_on_cpu if on_cpu else goal_on_gpu, "", ""
        # What is added is a difference, which noise can take below zero.
        if name in theirs and theirs.median(name) > 0:
            share = ours.median(name) / theirs.median(name)
            ratio, met = f"{share:.3f}", verdict(share <= Fraction(goal)) if goal else ""
        table.rows.append([words, ours.cell(name), theirs.cell(name), ratio, goal, met])
    return table
