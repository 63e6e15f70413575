"""Times Framelight's answers about a capture in the peer's order, and then checks them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import method
from .bench import Bench, BenchError, Figures
from .shell import Shell, decode

# Without the peer's images, one in so many is compared with that of a process that has answered nothing else.
FRESH_SAMPLE = 5


@dataclass
class Question:
    """The image and the pixel to ask about, and the draws that are known to cover that and its neighbour."""

    image: str
    x: int
    y: int
    covering: Sequence[int] = ()

    def pixels(self) -> list[tuple[int, int]]:
        return [(self.x, self.y), (self.x + method.NEXT_PIXEL_SHIFT, self.y)]


@dataclass
class Answers:
    figures: Figures
    draws: list[int]
    images: list[Path]
    histories: list[Any]
    timelines: list[Any]


def export(image: str, event: int, path: Path) -> str:
    return f"export --image {image} --event {event} -o {path}"


def events_of(answer: Any) -> list[int]:
    return [entry["event"] for entry in answer]


def time_answers(bench: Bench, file: Path, question: Question) -> Answers:
    with Shell(bench, file) as shell:
        draws = events_of(shell.ask("events --draws"))
    shown = method.shown(len(draws))
    images = [bench.exports / f"{number}.raw" for number in range(len(shown))]
    exports = [export(question.image, draws[draw], path) for draw, path in zip(shown, images, strict=True)]
    history = f"history --image {question.image} --event {draws[-1]} --pixel"
    figures = {"file_mib": file.stat().st_size / 2**20}

    with Shell(bench, file) as shell:
        listed, _ = shell.timed("events --draws")
        figures["events_ms"] = shell.age_ms()
        first = shell.timed(exports[0])
        figures["first_image_ms"] = shell.age_ms()
        exported = [first, *map(shell.timed, exports[1:])]
        shell.timed(export(question.image, draws[-1], bench.exports / "spare.raw"))
        histories = [shell.timed(f"{history} {x},{y}") for x, y in question.pixels()]
        timed = {"timeline_ms": shell.timed("timeline --no-counters")}
        figures["peak_mib"] = shell.peak_mib()
    if not bench.on_cpu:
        # In a shell of its own, it gains nothing from the first timeline.
        with Shell(bench, file) as shell:
            shell.ask(export(question.image, draws[-1], bench.exports / "spare.raw"))
            timed["in_frame_ms"] = shell.timed("timeline --no-counters --in-frame")

    bench.check(events_of(decode(listed)) == draws, "two shells list different draws")
    for line, _ in exported:
        decode(line)

    def median_ms(places: range) -> float:
        # A draw that comes up again might be answered from a cache. Where all have, the replay must at least move.
        new = [at for at in places if shown[at] not in shown[:at]]
        moved = [at for at in places if shown[at] != shown[at - 1]]
        if not moved:
            raise BenchError(f"{len(draws)} draws are too few to step through")
        return statistics.median(exported[at][1] for at in new or moved)

    first_step = 1 + len(method.jumps(len(draws)))
    figures["jump_ms"] = median_ms(range(1, first_step))
    figures["step_ms"] = median_ms(range(first_step, len(shown)))
    figures["first_history_ms"], figures["next_history_ms"] = (took for _, took in histories)
    figures |= {name: took / decode(line)["samples"] for name, (line, took) in timed.items()}
    timelines = [decode(line) for line, _ in timed.values()]
    return Answers(figures, draws, images, [decode(line) for line, _ in histories], timelines)


def check_images(bench: Bench, file: Path, question: Question, answers: Answers, peers: Sequence[str]) -> None:
    for at, (draw, path) in enumerate(zip(method.shown(len(answers.draws)), answers.images, strict=True)):
        image = path.read_bytes()
        if peers:
            bench.check(method.digest(image) == peers[at], f"the image after draw {draw} is not RenderDoc's")
        elif at % FRESH_SAMPLE == 0:
            with Shell(bench, file) as shell:
                shell.ask(export(question.image, answers.draws[draw], path))
            bench.check(image == path.read_bytes(), f"the image after draw {draw} is not that of a fresh shell")


def check_histories(bench: Bench, question: Question, answers: Answers, described: Any) -> None:
    """`described` is the answer of `image`. Both programs' images have four channels of eight bits."""
    last_image = answers.images[0].read_bytes()
    for (x, y), history in zip(question.pixels(), answers.histories, strict=True):
        start = 4 * (y * described["width"] + x)
        real = list(last_image[start : start + 4])
        if described["image"]["format"].startswith("B"):
            real[:3] = reversed(real[:3])
        end = [round(255 * value) for value in history[-1]["after"]] if history else None
        bench.check(end == real, f"the history of {x},{y} ends in {end}, and the pixel is {real}")
        missing = {answers.draws[draw] for draw in question.covering} - set(events_of(history))
        bench.check(not missing, f"the history of {x},{y} lacks {len(missing)} draws that cover it")


def check_timeline(bench: Bench, timeline: Any, draws: Sequence[int]) -> None:
    times = {entry["event"]: entry["median_us"] for entry in timeline["events"]}
    of_draws = [times[draw] for draw in draws if times.get(draw) is not None]
    bench.check(len(of_draws) == len(draws) and sum(of_draws) > 0, "the timeline does not time every draw")


def measure(bench: Bench, file: Path, question: Question, peer_images: Sequence[str] = ()) -> Figures:
    """`peer_images` are the digests of RenderDoc's images of the same frame, if there are any."""
    answers = time_answers(bench, file, question)
    with Shell(bench, file) as shell:
        bench.check(shell.ask("verify")["matches"], f"{file.name} does not verify")
        check_histories(bench, question, answers, shell.ask(f"image --image {question.image}"))
    check_images(bench, file, question, answers, peer_images)
    for timeline in answers.timelines:
        check_timeline(bench, timeline, answers.draws)
    for path in answers.images:
        path.unlink()
    return {**answers.figures, "draws": len(answers.draws)}
