"""Runs RenderDoc's side, in the Python that has its module."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from .bench import BenchError, Figures, run
from .replay import Question


def ask(*arguments: str | int | Path) -> str:
    if not Path(os.environ["PEER_SCRIPT"]).is_file():
        raise BenchError(f"there is no {os.environ['PEER_SCRIPT']}; name it in PEER_SCRIPT, or give --no-peer")
    return run([os.environ["PEER_PYTHON"], "-m", "benchmark.peer_process", *map(str, arguments)]).stdout


def last_line(output: str) -> str:
    return output.splitlines()[-1]


def version() -> str:
    return last_line(ask("version"))


def capture(program: Sequence[str], frame: int, file: Path) -> str:
    """Returns what the program printed."""
    return ask("capture", frame, file, *program)


def last_target(file: Path) -> str:
    return last_line(ask("last-target", file))


def measure(file: Path, question: Question) -> Figures:
    figures: Figures = json.loads(last_line(ask("measure", file, question.image, question.x, question.y)))
    # RenderDoc lists the events only once it has replayed the frame.
    opened = figures["open_ms"]
    # It has one way of timing, which isolates no draw.
    return {**figures, "events_ms": opened, "first_image_ms": opened, "in_frame_ms": figures["timeline_ms"]}


def images(file: Path, question: Question) -> list[str]:
    return last_line(ask("images", file, question.image)).split()
