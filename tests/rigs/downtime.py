"""Measures how long the real Piper is down during a good upgrade, against a plain restart.

From tests/, as root, after `make deps rigs all`:

    /usr/bin/python3 -m rigs.downtime

The exit status is 1 if an upgrade misses the target under either runtime.
"""

import random
import sys
import tempfile
from statistics import median

from deploy.service import Service
from deploy.test_piper import IMAGE, VOICE
from deploy.test_piper_docker import build_piper_for_both
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

RUNS = 7
MAX_EXTRA_SECONDS = 2

# Runs in the machine. It starts a command, asks Piper to describe itself every 20 ms, and prints
# the time from the last answer before the first failure to the first answer after the last one.
CLIENT = r"""
import socket, subprocess, sys, time

def answers():
    try:
        with socket.create_connection(("127.0.0.1", 10200), timeout=120) as connection:
            connection.sendall(b'{"type": "describe"}\n')
            return b'"info"' in connection.makefile("rb").readline()
    except OSError:
        return False

assert answers()
samples = [(time.monotonic(), True)]
command = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
while command.poll() is None or all(up for _, up in samples) or not samples[-1][1]:
    assert not command.poll(), "the command failed"
    time.sleep(0.02)
    up = answers()
    samples.append((time.monotonic(), up))
assert not command.returncode, "the command failed"
down = [index for index, (_, up) in enumerate(samples) if not up]
print(samples[down[-1] + 1][0] - samples[down[0] - 1][0])
"""


def downtime(piper, command):
    return float(piper.run(f"python3 - {command}", input=CLIENT.encode()).stdout)


def generate(piper, version):
    """Generate a version. Each version has its own image, which is already on the host."""
    image = f"localhost/piper:{version}"
    piper.run(f"{piper.runtime} build --tag {image} -",
              input=f"FROM {IMAGE}\nENV VERSION={version}\n".encode())
    piper.generate("--engine", "piper", "--model", f"/home/tts/{VOICE}", "--image", image)


def measure(piper):
    """Returns the downtimes of the restarts and of the upgrades, which run in shuffled order."""
    commands = {"restart": f"{piper.manager} restart {piper.name}",
                "upgrade": f"{piper.directory}/install.sh --start --max-rtf 1000"}
    seconds, shuffler = {kind: [] for kind in commands}, random.Random(0)
    generate(piper, 0)
    piper.run(commands["upgrade"])
    for version in range(1, RUNS + 1):
        generate(piper, version)
        for kind in shuffler.sample(list(commands), len(commands)):
            seconds[kind].append(downtime(piper, commands[kind]))
    piper.remove()
    return seconds["restart"], seconds["upgrade"]


def describe(seconds):
    return f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def main():
    missed = False
    with tempfile.TemporaryDirectory() as state, NamespaceMachine(state) as machine:
        install_program(machine)
        build_piper_for_both(machine)
        for runtime in ("podman", "docker"):
            restarts, upgrades = measure(Service(machine, runtime))
            extra = median(upgrades) - median(restarts)
            holds = extra <= MAX_EXTRA_SECONDS
            missed |= not holds
            print(f"{runtime}: restart {describe(restarts)}, upgrade {describe(upgrades)}\n"
                  f"  {'holds' if holds else 'MISSED':6} upgrade - restart: {extra:+.2f} s, "
                  f"at most {MAX_EXTRA_SECONDS} s", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
