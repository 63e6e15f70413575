"""The command line."""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import calls, city, game, gui, scale, spikes
from .bench import Bench, BenchError, say
from .machine import identify
from .report import Table

PARTS: dict[str, Callable[[Bench], Table]] = {
    "city": city.compare,
    "game": game.compare,
    "spikes": spikes.measure,
    "calls": calls.measure,
    "scale": scale.measure,
    "gui": gui.measure,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Prints a Markdown table for each part. The status is 1 if an answer was wrong or a run failed.",
        epilog="docs/performance.md describes the parts and the method.",
        allow_abbrev=False,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: city)")
    parser.add_argument("--rounds", type=int, default=5, help="how often to measure everything (default: 5)")
    parser.add_argument("--windows", type=int, default=1, help="city's windows; 0 needs no display (default: 1)")
    parser.add_argument("--city", default="", metavar="FLAGS", help="more flags for city, as in --city='--draws 1000'")
    parser.add_argument("--no-peer", action="store_true", help="leave RenderDoc out")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the tables and every sample there")
    parser.add_argument("--check-usage", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; there are: {', '.join(PARTS)}")
    if options.rounds < 1:
        parser.error("--rounds takes 1 or more")
    return options


def run(options: argparse.Namespace, work: Path, exports: Path) -> bool:
    bench = Bench(
        framelight=os.environ["FRAMELIGHT"],
        city=[os.environ["CITY"], *options.city.split(), "--windows", str(options.windows)],
        programs=Path(os.environ["BENCH_PROGRAMS"]),
        has_peer=not options.no_peer,
        rounds=options.rounds,
        work=work,
        exports=exports,
    )
    machine = identify(bench)
    bench.on_cpu, bench.driver = machine.is_cpu, machine.driver
    tables = []
    for part in options.parts or ["city"]:
        try:
            tables.append(PARTS[part](bench))
            print(tables[-1].markdown(), flush=True)
        except BenchError as error:
            bench.check(False, f"{part} could not be measured: {error}")
    rounds = f"Medians of {bench.rounds} rounds, with the lowest and highest" if bench.rounds > 1 else "One round"
    print(f"{rounds}, on {machine}.")
    for fault in bench.faults:
        print(f"\n**Wrong:** {fault}")
    if options.json:
        record = {"machine": dataclasses.asdict(machine), "tables": list(map(dataclasses.asdict, tables))}
        options.json.write_text(json.dumps({**record, "faults": bench.faults}, indent=1))
    return not bench.faults


def main() -> int:
    options = parse()
    if options.check_usage:
        return 0
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory(dir="/dev/shm") as exports:
        try:
            return 0 if run(options, Path(work), Path(exports)) else 1
        except (BenchError, OSError) as error:
            say(str(error))
            return 1


sys.exit(main())
