#!/usr/bin/env python3
"""Makes the README's picture by driving the release binary in tmux.

    cargo build --release && python3 assets/screenshot.py

It needs tmux, the DejaVu fonts, and pillow and pyte from PyPI.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
CELL = (10, 20)
NAMED = {
    "red": "f38ba8", "green": "a6e3a1", "brown": "f9e2af", "blue": "89b4fa", "magenta": "f5c2e7", "cyan": "94e2d5",
    "800000": "f38ba8", "cd0000": "f38ba8", "00cd00": "a6e3a1", "cdcd00": "f9e2af", "cd00cd": "f5c2e7", "00cdcd": "94e2d5",
}


def render(captured, columns, rows, path):
    screen = pyte.Screen(columns, rows)
    pyte.Stream(screen).feed(captured.rstrip("\n").replace("\n", "\r\n"))
    fonts = [ImageFont.truetype(name, 17) for name in ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf")]
    image = Image.new("RGB", (columns * CELL[0], rows * CELL[1]))
    draw = ImageDraw.Draw(image)
    cells = []
    for y in range(rows):
        for x in range(columns):
            cell = screen.buffer[y][x]
            colour = lambda name, default: "#" + (default if name == "default" else NAMED.get(name, name))
            ink, paper = colour(cell.fg, "cdd6f4"), colour(cell.bg, "1e1e2e")
            ink, paper = (paper, ink) if cell.reverse else (ink, paper)
            left, top = x * CELL[0], y * CELL[1]
            draw.rectangle([left, top, left + CELL[0], top + CELL[1]], fill=paper)
            cells.append(((left, top), cell, ink))
    for corner, cell, ink in cells:
        draw.text(corner, cell.data, font=fonts[cell.bold], fill=ink)
    image.save(path, optimize=True)


def main():
    columns, rows = 124, 30
    with tempfile.TemporaryDirectory() as home:
        def tmux(*words):
            return subprocess.run(["tmux", "-u", "-S", f"{home}/tmux", *words], check=True, capture_output=True, text=True).stdout

        def step(keys, awaited):
            tmux("send-keys", *keys)
            deadline = time.monotonic() + 10
            while awaited not in tmux("capture-pane", "-p"):
                assert time.monotonic() < deadline, f"{awaited!r} did not appear"
                time.sleep(0.05)

        Path(home, "mcpdesk").mkdir()
        Path(home, "mcpdesk/config.toml").write_text('theme = "catppuccin"\n')
        folders = [f"XDG_CONFIG_HOME={home}", f"XDG_DATA_HOME={home}"]
        tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "env", *folders, ROOT / "target/release/mcpdesk", "demo")
        try:
            step([""], "search_tickets")
            step(["Enter", "billing", "C-r"], "50 rows")
            step(["n"], "100 rows")
            step(["Space", "Space", "j", "Space", "u", "Enter", "C-r"], "running")
            step(["Escape"], "describe")
            step(["g", "Tab", "Tab", "Tab", "Tab", "Tab", "["], "3 marked")
            render(tmux("capture-pane", "-p", "-e", "-N"), columns, rows, ROOT / "assets/screenshot.png")
        finally:
            tmux("kill-server")


if __name__ == "__main__":
    main()
