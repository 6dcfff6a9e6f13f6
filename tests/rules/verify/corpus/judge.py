"""Build a speech corpus, check it, and print the table for docs/speech.md.

Needs the "voices" rig (test environment).
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from faults import FAULTS, MORE_FAULTS, copy_of
from voices import HELD_OUT, healthy_clips


def listen(program, *clips):
    """Check the clips together, as one run of verify would, and return the results."""
    with tempfile.TemporaryDirectory() as directory:
        argv = [program]
        for number, clip in enumerate(clips):
            argv += [clip.text, f"{directory}/{number}.wav"]
            Path(argv[-1]).write_bytes(clip.wav())
        return json.loads(subprocess.check_output(argv))


def outcome(kind, clip, judged):
    status = "fail" if judged["fault"] else "unknown" if judged["doubt"] else "pass"
    return {"kind": kind, "voice": clip.voice, "held_out": clip.voice in HELD_OUT, "how": clip.how,
            "status": status, **judged}


def outcomes(program, rng, clips, faults):
    # Check all clips in one run, so that any two could be mistaken for copies.
    judged = listen(program, *clips, *(copy_of(rng, clip) for clip in clips))
    for clip, healthy, copy in zip(clips, judged, judged[len(clips):]):
        yield outcome("healthy", clip, healthy)
        spoiled = (replace(clip, samples=fault(rng, clip)) for fault in faults.values())
        for kind, bad in zip(faults, listen(program, *spoiled)):
            yield outcome(kind, clip, bad)
        yield outcome("same clip for another text", clip, copy)


def print_table(results):
    print("| Clips | Tuning: failed | not proven | passed |",
          "Held out: failed | not proven | passed |")
    print("|---" * 7 + "|")
    counts = Counter((r["kind"], r["held_out"], r["status"]) for r in results)
    for kind in dict.fromkeys(r["kind"] for r in results):
        print(f"| {kind} |", *(f"{counts[kind, held_out, status]} |" for held_out in (False, True)
                               for status in ("fail", "unknown", "pass")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="build/bench/listen")
    parser.add_argument("seeds", type=int, nargs="+", help="one for each corpus")
    parser.add_argument("--json", action="store_true",
                        help="apply fewer faults, and print every outcome")
    args = parser.parse_args()
    faults = FAULTS if args.json else {**FAULTS, **MORE_FAULTS}

    results = []
    for seed in args.seeds:
        rng = np.random.default_rng(seed)
        results += outcomes(args.program, rng, list(healthy_clips(rng)), faults)
    if args.json:
        print(json.dumps(results))
    else:
        print_table(results)


if __name__ == "__main__":
    main()
