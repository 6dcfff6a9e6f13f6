#!/usr/bin/python3
"""Usage: report_picture.py PROGRAM

Prints the README's picture: an SVG of what PROGRAM writes to a terminal for the example host.
Run it from the top of the source tree.
"""

import contextlib
import os
import pty
import re
import subprocess
import sys
import termios
from html import escape

ARGUMENTS = ["audit", "--census", "examples/reference-host.json", "examples/stack"]
COLUMNS = 104
CELL_WIDTH, LINE_HEIGHT, MARGIN = 7.8, 17, 14
FOREGROUND, BACKGROUND = "#d8dee9", "#1c2128"
COLORS = {"31": "#ff7b72", "32": "#56d364", "33": "#e3b341", "34": "#79c0ff", "36": "#76e3ea"}
COLORED = re.compile("\033\\[(?:1;)?([0-9]+)m(.*?)\033\\[0m")


def run_in_terminal(program: str) -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, COLUMNS))
    with subprocess.Popen([program, *ARGUMENTS], stdout=theirs, env={"TERM": "xterm"}) as child:
        os.close(theirs)
        output = b""
        # Linux reports the end of a terminal's output as EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    if child.returncode not in (0, 1):
        sys.exit(f"{program} exited with status {child.returncode}")
    return output.decode()


def text_element(row: int, line: str) -> str:
    spans = COLORED.sub(
        lambda match: f'<tspan fill="{COLORS.get(match[1], FOREGROUND)}">{match[2]}</tspan>',
        escape(line, quote=False))
    return (f'<text x="{MARGIN}" y="{MARGIN + LINE_HEIGHT * (row + 1) - 4}" '
            f'xml:space="preserve">{spans}</text>')


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    lines = [f"$ tts-preflight {' '.join(ARGUMENTS)}", *run_in_terminal(sys.argv[1]).splitlines()]
    columns = max(len(COLORED.sub(r"\2", line)) for line in lines)
    width = round(columns * CELL_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN

    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
          f'font-family="DejaVu Sans Mono, Menlo, monospace" font-size="13" fill="{FOREGROUND}">')
    print(f'<rect width="{width}" height="{height}" rx="6" fill="{BACKGROUND}"/>')
    for row, line in enumerate(lines):
        if line:
            print(text_element(row, line))
    print("</svg>")


if __name__ == "__main__":
    main()
