"""Draws the pictures in this folder from the real app, on the sample. Needs DejaVu's fonts."""

import asyncio
import io
import os
import tempfile
from pathlib import Path

import resvg_py
from PIL import Image

from curator_tui.demo import build_demo
from curator_tui.tui.app import CuratorApp

HERE = Path(__file__).parent
SIZE = (120, 32)

# The keys before each frame of the tour, and the name of those that are also kept as stills.
TOUR = (
    (["["], None),
    (["g", *"jjj"], "overview"),
    (["i"], None),
    (["j"] * 7, "inbox"),
    (["a"], "audit"),
    (["a"], "harvest"),
    (["a"], None),
    (["a"], None),
    (["f"], None),
    (["1"], None),
    (["f"], None),
    (["R"], "render"),
    (["enter"], None),
    (["Y", *"add a column for refunds"], "prompt"),
    (["escape", "F"], None),
    (["escape", *"i]]]", *"jjjj"], "files"),
    (["c", "d", "enter"], None),
)


def picture(app: CuratorApp, zoom: float) -> Image.Image:
    # Fira Code, which the export asks for, would turn `---` and `!=` into ligatures.
    svg = app.export_screenshot().replace("Fira Code", "DejaVu Sans Mono")
    data = resvg_py.svg_to_bytes(svg_string=svg.replace("arial", "DejaVu Sans"), zoom=zoom)
    return (
        Image.open(io.BytesIO(bytes(data))).convert("RGB").quantize(128, dither=Image.Dither.NONE)
    )


async def main(folder: Path) -> None:
    app, frames = CuratorApp(build_demo(folder / "ferrybook")), []
    async with app.run_test(size=SIZE) as pilot:
        while not app.screen.browser.findings.all:
            await pilot.pause(0.2)
        for keys, name in TOUR:
            await pilot.press(*keys)
            await pilot.pause(1.5)
            frames.append(picture(app, 0.8))
            if name:
                picture(app, 1.25).save(HERE / f"{name}.png", optimize=True)
    frames[0].save(
        HERE / "tour.gif", save_all=True, append_images=frames[1:], duration=2400, loop=0
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for variable in ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ[variable] = str(Path(scratch, variable.lower()))
        asyncio.run(main(Path(scratch)))
