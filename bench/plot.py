"""Prints the JSON of compare.py as an SVG of bars: zerocam beside its peers on the GPU."""

import argparse
import sys
from collections.abc import Iterator
from html import escape

from figures import SIZES, Figures

GROUPS = {"RGB on the GPU": "", "RGB back on the host": "+download"}
PEERS = {
    "NPP, pinned": "npp_pinned",
    "PyTorch, pinned": "torch",
    "NPP, pageable": "npp_pageable",
}
PROGRAMS = ["zerocam", *PEERS]

# There is no background, and these colours show on white and on black.
INK, OURS, THEIRS, FLOOR = "#767d86", "#2f81f7", "#9aa1aa", "#d9730d"
LABELS, PANEL, LONGEST_BAR, ROW = 150, 280, 220, 20
WIDTH, HEIGHT = LABELS + PANEL * len(SIZES), ROW * (len(GROUPS) * (len(PROGRAMS) + 1) + 3)


def text(x: float, row: float, words: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{ROW * row + 14:.0f}"{weight}>{escape(words)}</text>'


def row_of(group: str, program: str) -> int:
    return 2 + list(GROUPS).index(group) * (len(PROGRAMS) + 1) + PROGRAMS.index(program)


def panel(figures: Figures, size: str, left: int) -> Iterator[str]:
    times = {}
    for group, suffix in GROUPS.items():
        times[group, "zerocam"] = figures.case("latency", size, "remap" + suffix)["p50_us"]
        for program, name in PEERS.items():
            times[group, program] = figures.peer(name + suffix, size)["p50_us"]
    scale, floor = LONGEST_BAR / max(times.values()), figures.runs["latency"][size]["floor_us"]
    yield text(left, 0, f"{size}, F = {floor:.0f} µs", bold=True)
    line = left + floor * scale
    for (group, program), time in times.items():
        row, ours, length = row_of(group, program), program == "zerocam", time * scale
        place = f'x="{left}" y="{ROW * row + 3}" width="{length:.1f}" height="{ROW - 6}"'
        yield f'<rect {place} fill="{OURS if ours else THEIRS}"/>'
        yield text(max(left + length, line) + 5, row, f"{time:,.0f}", bold=ours)
    bottom = HEIGHT - 2 * ROW + 4
    yield f'<path d="M{line:.1f} {ROW}V{bottom}" stroke="{FLOOR}" stroke-dasharray="3"/>'


def svg(figures: Figures) -> Iterator[str]:
    gpu = figures.runs["latency"]["1080p"]["gpu"]
    caption = f"YUYV to undistorted RGB on an {gpu}: median µs. Dashed: F, one DMA of the frame."
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {HEIGHT}"'
        f' role="img" font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    yield f"<title>{escape(caption)}</title>"
    for group in GROUPS:
        yield text(0, row_of(group, PROGRAMS[0]) - 1, group, bold=True)
        for program in PROGRAMS:
            yield text(10, row_of(group, program), program)
    for n, size in enumerate(SIZES):
        yield from panel(figures, size, LABELS + n * PANEL)
    yield text(0, HEIGHT / ROW - 1.3, caption)
    yield "</svg>"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", help="the file that compare.py wrote")
    try:
        print("\n".join(svg(Figures.load(parser.parse_args().json))))
    except KeyError as missing:
        sys.exit(f"there is no valid figure for {missing}; run the steps latency, npp and torch")
