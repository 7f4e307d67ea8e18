"""Score `curate check` beside ECC on cases made from real photographs, each run as a whole command.

UNSHADE_DATA=FOLDER python benchmarks/alignment.py [--seed 0] [--per-scene 5]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

import cv2
from alignment_cases import Truth, make_cases, make_changes, score, sources, tuning_sources

COMMANDS = Path(sys.executable).parent


def write_cases(data: Path, folder: Path, seed: int, per_scene: int) -> dict[str, Truth]:
    truths = {}
    for name, truth, images in chain(
        make_cases(sources(data), seed, per_scene), make_changes(sources(data), seed)
    ):
        truths[name] = truth
        (folder / name).mkdir(parents=True)
        for number, image in enumerate(images):
            cv2.imwrite(str(folder / name / f"{number}.png"), image)
    return truths


def timed(*command: str | Path) -> tuple[list[dict], float]:
    start = time.perf_counter()
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(printed), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--per-scene", type=int, default=5)
    options = parser.parse_args()
    data = Path(os.environ.get("UNSHADE_DATA") or sys.exit("Set UNSHADE_DATA to the folder of photographs."))

    with tempfile.TemporaryDirectory() as scratch:
        cases, db = Path(scratch, "cases"), Path(scratch, "scenes.db")
        truths = write_cases(data, cases, options.seed, options.per_scene)
        importing = [COMMANDS / "capture", "import", cases, "--no-check", "--db", db]
        subprocess.run(importing, check=True, stdout=subprocess.DEVNULL)
        ours, our_time = timed(COMMANDS / "curate", "check", "--json", "--db", db)
        peer, peer_time = timed(sys.executable, Path(__file__).with_name("alignment_peers.py"), cases)

    tuning = set(tuning_sources(data))
    rows = {
        "ECC": score(truths, peer),
        "curate check": score(truths, ours),
        "on the first half": score({n: t for n, t in truths.items() if t.source in tuning}, ours),
        "on the second half": score({n: t for n, t in truths.items() if t.source not in tuning}, ours),
    }
    print("|", " | ".join(["", *rows["ECC"]]), "|")
    print("|" + "---|" * (len(rows["ECC"]) + 1))
    for name, figures in rows.items():
        print("|", " | ".join([name, *map(str, figures.values())]), "|")
    print(f"\ncurate check {our_time:.1f} s, ECC {peer_time:.1f} s: {our_time / peer_time:.2f} of its time")


if __name__ == "__main__":
    main()
