"""Prints the JSON of compare.py as Markdown tables: the targets, and the times behind them."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from figures import DECIMATIONS, SIZES, TAG_SIZES, Figures

# What was measured, and the verdict.
Outcome = tuple[str, str]
Judge = Callable[[Figures], Outcome]

MEGABYTE = 1e6
PACED_SECONDS = 60


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def floors(work: str, size: str, most: float, figures: Figures) -> Outcome:
    case = figures.case("latency", size, work)
    ratio = case["p50_over_floor"]
    return f"{ratio:.3f} F ({case['p50_us']:.1f} µs)", verdict(ratio <= most)


def lead(work: str, size: str, peer: str, least: float, figures: Figures) -> Outcome:
    theirs = figures.peer(peer, size)["p50_us"]
    ratio = theirs / figures.case("latency", size, work)["p50_us"]
    return f"{ratio:.2f}x (NPP {theirs:.1f} µs)", verdict(ratio > least)


def paced(
    run: str, figure: str, most: float, figures: Figures, least_seconds: float = 0
) -> Outcome:
    case = figures.case(run, "1080p", "remap+motion")
    text = {
        "p99_us": f"{case['p99_us']:.0f} µs ({case['total']['p99_us']:.0f} µs from capture)",
        "cpu_cores": f"{case['cpu_cores']:.1%} of one core",
        "dropped": f"{case['dropped']} of {case['frames'] + case['dropped']} frames",
    }[figure]
    short = ", in too short a run" if case["seconds"] < least_seconds else ""
    return f"{text}, over {case['seconds']:.0f} s", verdict(case[figure] <= most) + short


def linear(memory: str, figures: Figures) -> Outcome:
    """Linear means that cameras 17 to 64 cost at most a tenth more each than cameras 2 to 16."""
    one, some, all_ = (
        figures.case(f"cameras_{count}", "1080p", "remap+motion")[f"{memory}_bytes"] / MEGABYTE
        for count in (1, 16, 64)
    )
    early, late = (some - one) / 15, (all_ - some) / 48
    text = f"{one:.0f}, {some:.0f} and {all_:.0f} MB for 1, 16 and 64"
    return text, verdict(late <= 1.1 * early)


def peak(size: str, figures: Figures) -> Outcome:
    case = max(figures.runs["throughput"][size]["cases"], key=lambda c: c["frames_per_floor"])
    share, rate = case["frames_per_floor"], case["frames_per_second"]
    return f"{share:.1%} ({rate:.0f} frames/s, {case['cameras']} cameras)", verdict(share >= 0.85)


def start(run: str, figures: Figures) -> Outcome:
    seconds = figures.runs[run]["1080p"]["first_result_seconds"]
    return f"{seconds:.2f} s", verdict(seconds <= 1)


def resident(figures: Figures) -> Outcome:
    megabytes = figures.runs["cpu_startup"]["1080p"]["resident_bytes"] / MEGABYTE
    return f"{megabytes:.1f} MB", verdict(megabytes <= 60)


def cpu_lead(threads: str, figures: Figures) -> Outcome:
    peer = figures.peer(f"opencv_{threads}", "1080p")
    ours = figures.case(f"cpu_{threads}", "1080p", "remap")["p50_us"]
    ratio = peer["p50_us"] / ours
    text = f"{ratio:.2f}x ({ours:.0f} µs; OpenCV {peer['version']} {peer['p50_us']:.0f} µs)"
    return text, verdict(ratio >= 2) if peer["version"].startswith("4.") else "for comparison"


def tags(run: str, size: str, decimate: int, least: float, figures: Figures) -> Outcome:
    theirs = figures.peer(f"libapriltag_{decimate}", size)["p50_us"]
    ours = figures.case(f"{run}_{decimate}", size, "apriltag")["p50_us"]
    text = f"{theirs / ours:.2f}x as fast ({ours:.0f} µs; libapriltag {theirs:.0f} µs)"
    return text, verdict(theirs / ours >= least)


def tags_aim(decimate: int, figures: Figures) -> Outcome:
    time = figures.case(f"tags_{decimate}", "720p", "apriltag")["p50_us"]
    return f"{time:.0f} µs", verdict(time <= 400)


def targets() -> Iterator[tuple[str, str, Judge]]:
    for size, most in ("1080p", 1.25), ("4K", 1.12):
        work = f"RGB on the GPU, {size}"
        yield work, f"≤ {most} F", partial(floors, "remap", size, most)
        yield work, "faster than pinned + NPP", partial(lead, "remap", size, "npp_pinned", 1)
        yield work, "3x pageable + NPP", partial(lead, "remap", size, "npp_pageable", 3)
    for size in SIZES:
        work, peer = f"RGB on the host, {size}", "npp_pageable+download"
        yield work, "≤ 2.0 F", partial(floors, "remap+download", size, 2)
        yield work, "4x pageable both ways", partial(lead, "remap+download", size, peer, 4)
    for size, most in ("1080p", 1.75), ("4K", 1.3):
        judge = partial(floors, "remap+motion", size, most)
        yield f"Undistort + motion, {size}", f"≤ {most} F", judge
    yield "4K in, motion at 640x360", "≤ 0.7 F", partial(floors, "motion", "4K", 0.7)

    work, one = "Paced at 60 fps, 1080p", partial(paced, "paced", least_seconds=PACED_SECONDS)
    yield work, f"p99 ≤ 500 µs over {PACED_SECONDS} s", partial(one, "p99_us", 500)
    yield work, "≤ 5% of one core", partial(one, "cpu_cores", 0.05)
    work, many = "64 cameras of 1080p at 60 fps", partial(paced, "cameras_64")
    yield work, "no drop", partial(many, "dropped", 0)
    yield work, "p99 ≤ 2000 µs", partial(many, "p99_us", 2000)
    yield work, "≤ 2 cores", partial(many, "cpu_cores", 2)
    for memory in "resident", "pinned", "GPU":
        yield work, f"{memory} memory linear", partial(linear, memory.lower())
    for size in SIZES:
        yield f"Peak throughput, {size}", "≥ 85% of a frame per F", partial(peak, size)

    yield "Start to first result, GPU", "≤ 1 s", partial(start, "startup")
    yield "Start to first result, CPU", "≤ 1 s", partial(start, "cpu_startup")
    yield "Resident memory, CPU, 1080p", "≤ 60 MB", resident
    for threads, label in ("one", "one thread"), ("all", "all threads"):
        yield f"CPU remap, 1080p, {label}", "2x OpenCV 4", partial(cpu_lead, threads)

    for size, decimate in product(TAG_SIZES, DECIMATIONS):
        work = f"A dozen tags, {size}, decimate {decimate}"
        yield f"{work}, GPU", "10x libapriltag", partial(tags, "tags", size, decimate, 10)
        if size == "720p":
            yield f"{work}, GPU", "aim: ≤ 400 µs", partial(tags_aim, decimate)
        judge = partial(tags, "cpu_tags", size, decimate, 1 / 1.5)
        yield f"{work}, one thread", "≤ 1.5x libapriltag's time", judge


def target_rows(figures: Figures) -> Iterator[tuple[str, ...]]:
    for work, target, judge in targets():
        try:
            yield work, target, *judge(figures)
        except KeyError:
            yield work, target, "", "not measured"


def time_rows(figures: Figures) -> Iterator[tuple[str, ...]]:
    tag_runs = {
        f"{run}_{n}": f", decimate {n}" for run in ("tags", "cpu_tags") for n in DECIMATIONS
    }
    for size in TAG_SIZES | SIZES:
        for run in "latency", "pinned", "copy", "cpu_one", "cpu_all", *tag_runs:
            report = figures.runs.get(run, {}).get(size, {})
            if run == "latency" and report:
                yield size, "F", report["gpu"], f"{report['floor_us']:.1f}", "", ""
            for case in report.get("cases", []):
                how = f"threads: {report['threads']}" if run.startswith("cpu") else case["route"]
                times = f"{case['p50_us']:.1f}", f"{case['p99_us']:.1f}"
                yield size, f"zerocam {case['name']}", how + tag_runs.get(run, ""), *times, ""
        for name, peer in figures.peers.get(size, {}).items():
            same = (
                peer.get("comparison")
                or f"{peer['psnr_db']:.1f} dB, at most {peer['worst_levels']} levels"
            )
            same += "" if peer["agrees"] else ": DIFFERS"
            yield size, name, peer["version"], f"{peer['p50_us']:.1f}", "", same


def markdown(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ("---",) * len(header), *rows])


def tables(figures: Figures) -> str:
    header = "Frame", "Program", "With", "p50 (µs)", "p99 (µs)", "Against zerocam's output"
    times = markdown(header, time_rows(figures))
    return times + "\n" + markdown(("Work", "Target", "Measured", "Verdict"), target_rows(figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", help="the file that compare.py wrote")
    print(tables(Figures.load(parser.parse_args().json)), end="")
