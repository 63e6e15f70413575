"""A client of `framelight shell`."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from .bench import Bench, BenchError


def decode(line: bytes) -> Any:
    answer = json.loads(line)
    if isinstance(answer, dict) and "error" in answer:
        raise BenchError(f"a query failed: {answer['error']}")
    return answer


class Shell:
    def __init__(self, bench: Bench, file: Path) -> None:
        self.log = bench.work / "shell.log"
        with self.log.open("wb") as log:
            self.started = time.perf_counter()
            command = [bench.framelight, "shell", str(file)]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def age_ms(self) -> float:
        return (time.perf_counter() - self.started) * 1e3

    def timed(self, query: str) -> tuple[bytes, float]:
        """The answer is left undecoded, so that the worker gains no idle time between timed queries."""
        assert self.process.stdin and self.process.stdout
        before = self.age_ms()
        self.process.stdin.write(f"{query}\n".encode())
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        took = self.age_ms() - before
        if not line:
            raise BenchError(f"the shell ended at `{query}`:\n{self.log.read_text()[-2000:]}")
        return line, took

    def ask(self, query: str) -> Any:
        return decode(self.timed(query)[0])

    def peak_mib(self) -> float:
        """The sum of each process's own peak. Where the kernel keeps no peaks, of their present sizes."""
        total = 0
        for process in family(self.process.pid):
            status = Path(f"/proc/{process}/status").read_text()
            total += max(map(int, re.findall(r"^Vm(?:HWM|RSS):\s*(\d+)", status, re.MULTILINE)), default=0)
        return total / 1024


def family(parent: int) -> Iterator[int]:
    yield parent
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[1]) == parent:
            yield from family(int(stat.parent.name))
