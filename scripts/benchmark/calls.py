"""What one recorded call costs, and whether threads that record at once slow each other."""

from . import machine, recording
from .bench import Bench
from .report import Samples, Table

THREADS = 8
FRAMES = "40"


def measure(bench: Bench) -> Table:
    programs = {threads: [str(bench.programs / "threads"), FRAMES, str(threads)] for threads in (1, THREADS)}
    samples = {threads: Samples() for threads in programs}
    for _ in bench.each_round("calls"):
        for threads, program in programs.items():
            bare, armed = recording.bare(program)["ns_per_call"], recording.armed(bench, program)["ns_per_call"]
            samples[threads].add({"bare": bare, "armed": armed, "added": armed - bare})
    recording.check_backlog(bench, "threads", programs[THREADS], 5)

    headings = ["Threads that record at once", "Bare, ns a call", "Armed", "Added"]
    table = Table("Recorded calls", headings, {str(threads): figures for threads, figures in samples.items()})
    table.rows = [[str(threads), *map(figures.cell, figures)] for threads, figures in samples.items()]
    one, many = samples[1], samples[THREADS]
    table.rows.append([f"{THREADS} against 1", *(f"{many.median(name) / one.median(name):.2f}" for name in one)])
    if machine.cores() < THREADS:
        table.notes.append(f"With {machine.cores()} cores, {THREADS} threads take turns: their row shows nothing.")
    return table
