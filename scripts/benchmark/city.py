"""The workload `city`, under Framelight and under RenderDoc by turns."""

from collections.abc import Sequence
from pathlib import Path

from . import goals, peer, recording, replay
from .bench import Bench, Figures
from .report import Samples, Table, number
from .shell import Shell

FRAME = 20
DEFAULT_DRAWS = 10_000
COVERING_EVERY = 500


class City:
    """The workload at one size."""

    def __init__(self, bench: Bench, flags: Sequence[str] = ()) -> None:
        self.bench = bench
        # Of two flags with one name, city takes the first.
        self.program = [bench.city[0], *flags, *bench.city[1:], "--frames", "40"]
        self.draws = int(self.flag("--draws") or DEFAULT_DRAWS)
        self.question = replay.Question("scene", 640, 360, range(0, self.draws, COVERING_EVERY))
        self.trail = self.dump_trail()

    def flag(self, name: str) -> str | None:
        return self.program[self.program.index(name) + 1] if name in self.program else None

    def dump_trail(self) -> bytes:
        """Dumping takes time, so it has a run of its own."""
        dump = self.bench.work / "trail.ppm"
        flags = ["--frames", str(FRAME + 1), "--dump-at", str(FRAME), "--dump", str(dump)]
        recording.bare([self.program[0], *flags, *self.program[1:]])
        return dump.read_bytes().split(b"\n", 3)[3]

    def check_trail(self, file: Path) -> None:
        path = self.bench.exports / "trail.raw"
        with Shell(self.bench, file) as shell:
            shell.ask(f"export --image trail -o {path}")
        replayed = bytearray(path.read_bytes())
        del replayed[3::4]
        self.bench.check(replayed == self.trail, "the replayed trail is not what city dumped")

    def under_framelight(self, bare: Figures, peer_images: Sequence[str] = ()) -> Figures:
        file = self.bench.work / "city.flcap"
        figures = recording.added(recording.armed(self.bench, self.program), bare)
        figures["stall_ms"] = recording.stall_ms(recording.capturing(self.bench, self.program, FRAME, file))
        figures |= replay.measure(self.bench, file, self.question, peer_images)
        self.bench.check(figures["draws"] == self.draws + 1, f"the capture has {figures['draws']} draws")
        self.check_trail(file)
        file.unlink()
        return figures

    def under_peer(self, bare: Figures, file: Path) -> Figures:
        # With no window, RenderDoc sees no frames.
        bracket = ["--renderdoc-at", str(FRAME)] if self.flag("--windows") == "0" else []
        timings = recording.printed_figures(peer.capture([*self.program, *bracket], FRAME, file))
        figures = recording.added(timings, bare) | {"stall_ms": recording.stall_ms(timings)}
        return figures | peer.measure(file, self.question)


def compare(bench: Bench) -> Table:
    city = City(bench)
    alone, ours, theirs = Samples(), Samples(), Samples()
    peer_file = bench.work / "city.rdc"
    peer_images: list[str] = []
    for _ in bench.each_round("city"):
        bare = recording.bare(city.program)
        alone.add(bare)
        if bench.has_peer:
            theirs.add(city.under_peer(bare, peer_file))
            peer_images = peer_images or peer.images(peer_file, city.question)
            peer_file.unlink()
        ours.add(city.under_framelight(bare, peer_images))
    table = goals.comparison(" ".join(["city", *city.program[1:]]), ours, theirs, bench.on_cpu)
    table.samples["bare"] = alone
    recorded, frame = (number(alone.median(name)) for name in ("record_and_submit_ms", "frame_ms"))
    table.notes.append(f"Alone, city records and submits in {recorded} ms, and its frame takes {frame} ms.")
    return table
