"""Runs a program that prints its own timings: bare, armed, or for a capture."""

import json
from collections.abc import Sequence
from pathlib import Path

from .bench import Bench, BenchError, Figures, run
from .shell import Shell

NOTHING_CAPTURED = 3
# Room for the largest workload, as a layer that is over its budget records less.
BUDGET = ["--budget", "16384"]
NEVER_MET = ["--slower-than", "1000000", *BUDGET]


def printed_figures(output: str) -> Figures:
    """The first line of JSON."""
    for line in output.splitlines():
        if line.startswith('{"'):
            figures: Figures = json.loads(line)
            return figures
    raise BenchError(f"the program printed no timings:\n{output[-2000:]}")


def bare(program: Sequence[str]) -> Figures:
    return printed_figures(run(program).stdout)


def armed_wrapper(bench: Bench) -> list[str]:
    return [bench.framelight, "capture", *NEVER_MET, "-o", str(bench.work / "unused.flcap"), "--"]


def check_armed(bench: Bench, messages: str) -> None:
    """The closing message must show that frames were judged, and none that the layer held back."""
    has_recorded = "no frame met the condition" in messages and "budget" not in messages
    bench.check(has_recorded, f"an armed run did not record: {messages[-500:].strip()}")


def armed(bench: Bench, program: Sequence[str]) -> Figures:
    done = run([*armed_wrapper(bench), *program], NOTHING_CAPTURED)
    check_armed(bench, done.stderr)
    return printed_figures(done.stdout)


def capturing(bench: Bench, program: Sequence[str], frame: int, file: Path) -> Figures:
    done = run([bench.framelight, "capture", "--frame", str(frame), "-o", file, "--", *program])
    return printed_figures(done.stdout)


def check_backlog(bench: Bench, name: str, program: Sequence[str], frame: int) -> None:
    """What an armed run keeps must replay rightly: this one's condition is met."""
    file = bench.work / "backlog.flcap"
    condition = ["--slower-than", "0", "--after", str(frame), *BUDGET]
    run([bench.framelight, "capture", *condition, "--stop", "-o", file, "--", *program])
    with Shell(bench, file) as shell:
        bench.check(shell.ask("verify")["matches"], f"{name}: a capture from the backlog does not verify")
    file.unlink()


def stall_ms(timings: Figures) -> float:
    return timings["worst_frame_ms"] - timings["frame_ms"]


def added(timings: Figures, without: Figures) -> Figures:
    return {f"added_{name}": timings[name] - without[name] for name in ("record_and_submit_ms", "frame_ms")}
