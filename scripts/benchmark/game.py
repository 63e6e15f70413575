"""SuperTuxKart, as the corpus runs it, under Framelight and under RenderDoc by turns."""

import dataclasses
import itertools
import os
import statistics
from collections.abc import Sequence
from pathlib import Path

from . import goals, peer, recording, replay
from .bench import Bench, BenchError, Figures, run
from .report import Samples, Table, number

# The race starts at 25, and compiling its shaders delays the next few presents.
FRAME = 30
QUESTION = replay.Question("presented", 320, 300)


def race(bench: Bench, wrapper: Sequence[str], status: int = 0) -> tuple[Figures, str]:
    """The times from present to present, from the captured frame on; and the wrapper's messages."""
    clock = bench.work / "clock"
    layers = os.pathsep.join(filter(None, [str(bench.programs), os.environ.get("VK_ADD_LAYER_PATH")]))
    layer = [f"VK_ADD_LAYER_PATH={layers}", "VK_INSTANCE_LAYERS=VK_LAYER_FRAMELIGHT_frame_clock"]
    runner = Path(os.environ["CORPUS"], "run")
    messages = run([runner, "supertuxkart", *wrapper, "env", *layer, f"FRAME_CLOCK_FILE={clock}"], status).stderr
    presents = list(map(float, clock.read_text().split()))
    clock.unlink()
    frames = [end - start for start, end in itertools.pairwise(presents[FRAME - 1 :])]
    if len(frames) < 5:
        raise BenchError(f"the race ended after {len(presents)} frames")
    return {"frame_ms": statistics.median(frames), "worst_frame_ms": max(frames)}, messages


def costs(running: Figures, capturing: Figures, bare: Figures) -> Figures:
    return {"added_frame_ms": running["frame_ms"] - bare["frame_ms"], "stall_ms": recording.stall_ms(capturing)}


def under_framelight(bench: Bench, bare: Figures) -> Figures:
    armed, messages = race(bench, recording.armed_wrapper(bench), recording.NOTHING_CAPTURED)
    recording.check_armed(bench, messages)
    file = bench.work / "game.flcap"
    capturing, _ = race(bench, [bench.framelight, "capture", "--frame", str(FRAME), "-o", str(file), "--"])
    return costs(armed, capturing, bare) | replay.measure(bench, file, QUESTION)


def under_peer(bench: Bench, bare: Figures) -> Figures:
    timings, _ = race(bench, ["env", "ENABLE_VULKAN_RENDERDOC_CAPTURE=1", f"FRAME_CLOCK_CAPTURE={FRAME}"])
    file = bench.work / f"clock_frame{FRAME}.rdc"
    if not file.exists():
        raise BenchError(f"RenderDoc did not capture frame {FRAME}")
    figures = peer.measure(file, dataclasses.replace(QUESTION, image=peer.last_target(file)))
    file.unlink()
    return costs(timings, timings, bare) | figures


def compare(bench: Bench) -> Table:
    if bench.on_cpu and "Mesa 22." in bench.driver:
        raise BenchError("the game stalls on lavapipe 22; run `../shared/corpus/with-driver new scripts/bench game`")
    alone, ours, theirs = Samples(), Samples(), Samples()
    for _ in bench.each_round("game"):
        bare, _messages = race(bench, [])
        alone.add(bare)
        if bench.has_peer:
            theirs.add(under_peer(bench, bare))
        ours.add(under_framelight(bench, bare))
    table = goals.comparison("SuperTuxKart", ours, theirs, bench.on_cpu)
    table.samples["bare"] = alone
    table.rows.append(["Draws in the captured frame", ours.cell("draws"), theirs.cell("draws"), "", "", ""])
    table.notes.append(f"Alone, the game's frame takes {number(alone.median('frame_ms'))} ms.")
    return table
