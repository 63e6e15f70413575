"""Calls the functions of the peer's baseline, unchanged, one to a process, so that its capture can be asked more."""

import importlib
import json
import os
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import method

rd = importlib.import_module("renderdoc")
baseline = runpy.run_path(os.environ["PEER_SCRIPT"])


def capture(frame: str, file: str, *program: str) -> str:
    with tempfile.TemporaryDirectory(dir=Path(file).parent) as folder:
        Path(baseline["capture"](program, int(frame), folder)).replace(file)
    return ""


def measure(file: str, image: str, x: str, y: str) -> str:
    return json.dumps(baseline["measure"](file, image, int(x), int(y)))


def open_with_draws(file: str) -> tuple[Any, list[int]]:
    replay = baseline["open_replay"](file)
    return replay, list(baseline["draws"](replay.GetRootActions()))


def images(file: str, name: str) -> str:
    """The digests of the images that `measure` fetches."""
    replay, draws = open_with_draws(file)
    image = next(resource.resourceId for resource in replay.GetResources() if resource.name == name)
    digests = []
    for draw in method.shown(len(draws)):
        replay.SetFrameEvent(draws[draw], True)
        digests.append(method.digest(replay.GetTextureData(image, rd.Subresource())))
    replay.Shutdown()
    return " ".join(digests)


def last_target(file: str) -> str:
    """RenderDoc's own name for what the last draw draws to, for a program that names no image."""
    replay, draws = open_with_draws(file)
    replay.SetFrameEvent(draws[-1], True)
    target = replay.GetPipelineState().GetOutputTargets()[0].resourceId
    name: str = next(resource.name for resource in replay.GetResources() if resource.resourceId == target)
    replay.Shutdown()
    return name


def main() -> None:
    actions = {
        "version": rd.GetVersionString,
        "capture": capture,
        "measure": measure,
        "images": images,
        "last-target": last_target,
    }
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    print(actions[sys.argv[1]](*sys.argv[2:]), flush=True)
    rd.ShutdownReplay()


main()
