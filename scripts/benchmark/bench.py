"""What every part is given."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Figures = dict[str, float]


class BenchError(Exception):
    """A run failed, so that there is no figure."""


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def run(command: Sequence[str | Path], status: int = 0) -> subprocess.CompletedProcess[str]:
    """Runs a command that must end with this status."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode != status:
        words = " ".join(map(str, command))
        raise BenchError(f"`{words}` ended with {done.returncode}, not {status}:\n{done.stderr[-2000:]}")
    return done


@dataclass
class Bench:
    framelight: str
    city: list[str]
    programs: Path
    has_peer: bool
    rounds: int
    work: Path
    exports: Path
    on_cpu: bool = True
    driver: str = ""
    faults: list[str] = field(default_factory=list)

    def check(self, is_right: bool, fault: str) -> None:
        """Notes a wrong answer. The run goes on, and fails at its end."""
        if not is_right and fault not in self.faults:
            say(f"wrong: {fault}")
            self.faults.append(fault)

    def each_round(self, part: str) -> Iterator[int]:
        for number in range(self.rounds):
            say(f"{part}: round {number + 1} of {self.rounds}")
            yield number
