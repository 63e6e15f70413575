"""Whether keyframes make some frames slower than others, which lifts the mean above the median."""

from . import recording
from .bench import Bench, Figures
from .report import Samples, Table, verdict

GOAL_PERCENT = 5


def mean_over_median(timings: Figures) -> float:
    return 100 * (timings["mean_frame_ms"] / timings["frame_ms"] - 1)


def measure(bench: Bench) -> Table:
    # Long enough for several keyframes, and with frames that take milliseconds on either kind of device.
    frames, groups = ("130", "32") if bench.on_cpu else ("600", "16384")
    programs = {
        "city": [*bench.city, "--frames", frames],
        "1 GiB of storage buffers": [str(bench.programs / "storage"), frames, groups],
    }
    samples = {name: Samples() for name in programs}
    for _ in bench.each_round("spikes"):
        for name, program in programs.items():
            bare, armed = recording.bare(program), recording.armed(bench, program)
            samples[name].add(
                {
                    "bare_ms": bare["frame_ms"],
                    "armed_ms": armed["frame_ms"],
                    "worst_armed_ms": armed["worst_frame_ms"],
                    "bare_percent": mean_over_median(bare),
                    "beyond_percent": mean_over_median(armed) - mean_over_median(bare),
                }
            )
    headings = ["Program", "Median frame, bare, ms", "Armed", "Worst, armed", "Mean over median, bare, %"]
    table = Table("Keyframes", [*headings, "Armed, beyond that", "Goal", "Met"], samples)
    for name, figures in samples.items():
        recording.check_backlog(bench, name, programs[name], 20)
        met = verdict(figures.median("beyond_percent") <= GOAL_PERCENT)
        table.rows.append([name, *map(figures.cell, figures), str(GOAL_PERCENT), met])
    return table
