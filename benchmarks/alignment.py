"""Score `curate check` beside ECC on cases made from real photographs, each run as a whole command.

UNSHADE_DATA=FOLDER python benchmarks/alignment.py [--seeds 1 2] [--per-scene 5]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path

import cv2
from alignment_cases import Truth, make_cases, make_changes, score, sources

COMMANDS = Path(sys.executable).parent


def write_cases(data: Path, folder: Path, seed: int, per_scene: int) -> dict[str, Truth]:
    truths = {}
    for case, truth, images in chain(
        make_cases(sources(data), seed, per_scene), make_changes(sources(data), seed)
    ):
        name = f"{seed}-{case}"
        truths[name] = truth
        (folder / name).mkdir(parents=True)
        for number, image in enumerate(images):
            cv2.imwrite(str(folder / name / f"{number}.png"), image)
    return truths


def timed(*command: str | Path) -> tuple[list[dict], float]:
    """What it printed, and its CPU seconds."""
    before = os.times()
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(printed), sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2], help="The check was tuned on 0.")
    parser.add_argument("--per-scene", type=int, default=5)
    options = parser.parse_args()
    data = Path(os.environ.get("UNSHADE_DATA") or sys.exit("Set UNSHADE_DATA to the folder of photographs."))

    with tempfile.TemporaryDirectory() as scratch:
        cases, db = Path(scratch, "cases"), Path(scratch, "scenes.db")
        truths = {}
        for seed in options.seeds:
            truths |= write_cases(data, cases, seed, options.per_scene)
        importing = [COMMANDS / "capture", "import", cases, "--no-check", "--db", db]
        subprocess.run(importing, check=True, stdout=subprocess.DEVNULL)
        ours, our_time = timed(COMMANDS / "curate", "check", "--json", "--db", db)
        peer, peer_time = timed(sys.executable, Path(__file__).with_name("alignment_peers.py"), cases)

    unfitted = {name: truth for name, truth in truths.items() if truth.source.startswith("mit-")}
    rows = {
        "ECC": score(truths, peer),
        "curate check": score(truths, ours),
        "on the MIT objects alone": score(unfitted, ours),
    }
    print("|", " | ".join(["", *rows["ECC"]]), "|")
    print("|" + "---|" * (len(rows["ECC"]) + 1))
    for name, figures in rows.items():
        print("|", " | ".join([name, *map(str, figures.values())]), "|")
    print(
        f"\nCPU time: curate check {our_time:.1f} s, ECC {peer_time:.1f} s, ratio {our_time / peer_time:.2f}"
    )


if __name__ == "__main__":
    main()
