"""CPU seconds for one training view under four lights: `python benchmarks/render_speed.py [ASSETS]`."""

import sys
import time
from pathlib import Path

from train.data.renders import LIGHTS, PAINTS, SIZE
from unshade.render import KINDS, Assets, trace_scene

SCENES = 6

if __name__ == "__main__":
    assets = Assets(*map(Path, sys.argv[1:]))
    print("| kind | CPU seconds |\n|---|---|")
    for kind in KINDS:
        # The first pass reads the models and draws the patterns, which a long set does only once.
        for size in (48, 32), SIZE:
            start = time.process_time()
            for number in range(SCENES):
                trace_scene(number, size=size, lights=LIGHTS, paints=PAINTS, kind=kind, assets=assets)
        print(f"| {kind} | {(time.process_time() - start) / SCENES:.1f} |", flush=True)
