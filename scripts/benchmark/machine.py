"""The hardware and the versions that the figures belong to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import peer, recording
from .bench import Bench
from .shell import Shell


@dataclass
class Machine:
    gpu: str
    driver: str
    is_cpu: bool
    processor: str
    cores: int
    kernel: str
    peer: str | None

    def __str__(self) -> str:
        peer = f", against RenderDoc {self.peer}" if self.peer else ""
        return f"{self.gpu}, {self.driver}, {self.cores} cores of {self.processor} and {self.kernel}{peer}"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def identify(bench: Bench) -> Machine:
    """Asks a tiny capture, which names the device that the workload really takes."""
    file = bench.work / "probe.flcap"
    tiny = [bench.city[0], "--windows", "0", "--frames", "3", "--draws", "1", "--texture-mib", "4", "--mapped-mib", "1"]
    recording.capturing(bench, tiny, 1, file)
    with Shell(bench, file) as shell:
        system = shell.ask("info")["system"]
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return Machine(
        gpu=system["gpu"],
        driver=system["driver"],
        is_cpu=system["gpu"].startswith(("llvmpipe", "SwiftShader")),
        processor=processor[1] if processor else os.uname().machine,
        cores=cores(),
        kernel=system["kernel"],
        peer=peer.version() if bench.has_peer else None,
    )
