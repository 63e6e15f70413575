"""How Framelight's figures grow with each dimension of city."""

from typing import NamedTuple

from . import goals, recording
from .bench import Bench
from .city import City
from .report import Samples, Table, number


class Size(NamedTuple):
    title: str
    flags: list[str]
    growth: float


DEFAULT_MAPPED_MIB, LARGE_MAPPED_MIB = 256, 2000
DEFAULT = Size("Default", [], 1)
MAPPED = Size("2,000 MiB mapped", ["--mapped-mib", str(LARGE_MAPPED_MIB)], LARGE_MAPPED_MIB / DEFAULT_MAPPED_MIB)
LARGER = [
    Size("100,000 draws", ["--draws", "100000"], 10),
    Size("2.5 GiB of textures", ["--texture-mib", "2560"], 10),
    MAPPED,
]


def grown(name: str, default: Samples, larger: Samples, size: Size) -> str:
    if default.median(name) <= 0:
        return larger.cell(name)
    ratio = larger.median(name) / default.median(name)
    return f"{larger.cell(name)}: " + (f"{ratio:.1f}x" if ratio <= size.growth else f"**{ratio:.1f}x**")


def measure(bench: Bench) -> Table:
    cities = {size.title: City(bench, size.flags) for size in [DEFAULT, *LARGER]}
    samples = {title: Samples() for title in cities}
    for _ in bench.each_round("scale"):
        for title, city in cities.items():
            samples[title].add(city.under_framelight(recording.bare(city.program)))

    table, default = Table("Ten times the size", ["Measure", *cities], samples), samples[DEFAULT.title]
    for name, words, *_goals in goals.MEASURES:
        if name not in default:
            continue
        cells = [grown(name, default, samples[size.title], size) for size in LARGER]
        table.rows.append([words, default.cell(name), *cells])
    # City writes as much in a frame whatever it has mapped, so the difference is that of the unwritten part.
    added = "added_record_and_submit_ms"
    unwritten_gib = (LARGE_MAPPED_MIB - DEFAULT_MAPPED_MIB) / 1024
    each_gib = (samples[MAPPED.title].median(added) - default.median(added)) / unwritten_gib
    table.notes.append(
        "A ratio in bold has grown faster than the work. "
        f"A GiB that is mapped and not written adds {number(each_gib)} ms to recording and submitting."
    )
    return table
