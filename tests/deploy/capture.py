"""Saves the logs of tests/deploy/breakages.py in tests/rules/status/logs.

Usage, as root in tests/: python3 -m deploy.capture [NAME]...
"""

import sys
import tempfile

import rigs
from hosts import SOURCE
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

from .breakages import BREAKAGES, HEALTHY, Stage, prepare

LOGS = SOURCE / "tests/rules/status/logs"
DNS_WARNING = "WARNING: Localhost DNS setting (--dns=127.0.0.1) may fail in containers.\n"
# Waits until the engine has exited or is listening, and then requests speech.
ASK = """
while [ "$(docker inspect -f '{{.State.Running}}' engine)" = true ]; do
    pid=$(docker inspect -f '{{.State.Pid}}' engine)
    if grep -qs ':27D8 0*:0000 0A' /proc/$pid/net/tcp; then
        case "$1" in
        *.onnx) tts-preflight verify --runs 1 --engine piper-http --url http://127.0.0.1:10200 ;;
        *) tts-preflight verify --runs 1 --wait 1 --url tcp://127.0.0.1:10200 ;;
        esac >/dev/null 2>&1 || true
        break
    fi
    sleep 0.1
done
"""


def start_and_ask(stage):
    """Returns the output of the engine and the Docker client. Leaves a container named engine."""
    return stage.run(f"""
        {stage.line('--detach --name engine')} 2>&1 >/dev/null || true
        set -- {stage.arguments}; shift $(($# - 1))
        {ASK}
        docker logs engine 2>&1""").stdout.replace(DNS_WARNING, "")


def main(names):
    with tempfile.TemporaryDirectory() as folder, NamespaceMachine(folder, rigs.ROOT) as machine:
        install_program(machine)
        prepare(machine)
        for breakage in HEALTHY + BREAKAGES:
            if names and breakage.name not in names:
                continue
            stage = Stage(machine, breakage)
            (LOGS / f"{breakage.name}.log").write_text(start_and_ask(stage))
            print(breakage.name, machine.run("""
                docker inspect -f '{{.State.Status}} {{.State.ExitCode}}' engine
                docker rm --force engine >/dev/null""").stdout, end="", flush=True)
            stage.remove()


if __name__ == "__main__":
    main(sys.argv[1:])
