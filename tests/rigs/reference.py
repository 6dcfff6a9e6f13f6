"""Counts how often try --reference cpu passes two healthy copies of the real Piper.

From tests/, after `make deps rigs all`:

    /usr/bin/python3 -m rigs.reference
"""

import collections
import json
import sys
import tempfile

from deploy.test_piper_docker import build_piper
from rigs.machine import NamespaceMachine
from rigs.standin import install_program
from rigs.trial import OPTIONS

TURNS, TARGET = 50, 49
TRY = ("tts-preflight try --json --reference cpu --max-rtf 1000"
       f" --command 'docker run -p 10200:10200 {OPTIONS}'")


def main():
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as state, NamespaceMachine(state) as machine:
        install_program(machine)
        build_piper(machine)
        for _ in range(TURNS):
            done = machine.run(TRY, check=False)
            found = {finding["rule"]: finding for finding in json.loads(done.stdout)["findings"]}
            counts[found["verify.reference"]["status"]] += 1
            print(f"exit {done.returncode}: {found['verify.speech']['message']};"
                  f" {found['verify.reference']['message']}", flush=True)
    print(f"{dict(counts)} (target: {TARGET} passes)")
    return counts["pass"] < TARGET


if __name__ == "__main__":
    sys.exit(main())
