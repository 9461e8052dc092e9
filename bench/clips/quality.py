"""Compares the size and the quality of clips from zerocam's own encoder and from libx264.

It needs a GPU or the stand-in for its driver, ffmpeg, and OpenCV's samples. It prints a table as
Markdown.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FPS = 30
FRAMES = 90
ENCODERS = ["auto", "libx264"]
EVERYWHERE = {"name": "all", "kind": "motion", "polygon": [[0, 0], [9999, 0], [0, 9999]]}

# Each scene is one of the samples, with a filter of ffmpeg's.
SCENES = {
    "A street": ("vtest.avi", "null"),
    "The same with noise, as at night": ("vtest.avi", "noise=alls=10:allf=t"),
    "The same, panning": ("vtest.avi", "crop=600:480:n*1.5:n:exact=1,scale=768:576"),
    "An animated film": ("Megamind.avi", "trim=start_frame=10"),
}


def run(*command: str | Path) -> str:
    """Returns the command's log."""
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(process.stderr)
    return process.stderr


def write_scene(path: Path, sample: Path, scene_filter: str) -> None:
    filters = f"{scene_filter},setpts=N/{FPS}/TB,format=yuv420p"
    run("ffmpeg", "-y", "-i", sample, "-vf", filters, "-r", str(FPS), "-frames", str(FRAMES), path)


def save_clip(zerocam: Path, source: Path, encoder: str, folder: Path) -> Path:
    """Returns a clip of the whole source."""
    # With the clips' own matrix, the luma passes through RGB unchanged but for rounding.
    camera = {
        "name": "door",
        "source": str(source),
        "color_matrix": "bt709",
        "stages": ["motion"],
        "zones": [EVERYWHERE],
    }
    sink = {"clips": {"dir": "clips", "before": 60, "after": 60, "encoder": encoder}}
    config = folder / "config.yaml"
    config.write_text(json.dumps({"backend": "cuda", "cameras": [camera], "sinks": [sink]}))
    run(zerocam.resolve(), "run", "-c", config)

    (clip,) = folder.glob("clips/*.mp4")
    return clip


def describe(clip: Path, source: Path) -> str:
    log = run("ffmpeg", "-i", clip, "-i", source, "-lavfi", "psnr", "-f", "null", "-")
    (psnr,) = re.findall(r"PSNR y:([\d.]+)", log)
    megabits_per_second = 8 * clip.stat().st_size * FPS / FRAMES / 1e6
    return f"{megabits_per_second:.2f} Mbit/s, {float(psnr):.1f} dB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", type=Path, default=Path("zerocam"))
    parser.add_argument(
        "--samples", type=Path, default=Path("/usr/share/doc/opencv-doc/examples/data")
    )
    options = parser.parse_args()

    print("| Scene | zerocam | libx264 |")
    print("|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        source = Path(work) / "scene.y4m"
        for name, (sample, scene_filter) in SCENES.items():
            write_scene(source, options.samples / sample, scene_filter)
            cells = []
            for encoder in ENCODERS:
                folder = Path(tempfile.mkdtemp(dir=work))
                cells.append(describe(save_clip(options.zerocam, source, encoder, folder), source))
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
