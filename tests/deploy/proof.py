"""Helpers that run verify on a real engine, whose speed depends on the load of this machine.

No test may require the engine to reach real time. A higher priority would not guarantee that: nice
has no effect between sessions or cgroups, or on a hypervisor.
"""

import json
import re

EXIT_STATUS = {"ok": 0, "?": 3}


def assert_speaks(machine, script, user=None):
    """Run a script that ends with verify under its default speed limit, and return its output.

    Every check but the speed check must pass, and the speed check alone must decide the exit
    status.
    """
    __tracebackhide__ = True
    said = machine.run(script, user, check=False)
    findings = re.findall(r"^  (\S+) .* \[(verify\.\w+)\]$", said.stdout, re.MULTILINE)
    labels = {rule: label for label, rule in findings}
    speed = labels.pop("verify.realtime", None)
    proven = {"verify.words": "-"} | {f"verify.{name}": "ok" for name in (
        "started", "residency", "code", "data", "memory", "speech")}
    too_slow = 4 if "install.sh" in script else 1

    if labels != proven or said.returncode != {**EXIT_STATUS, "FAIL": too_slow}.get(speed):
        raise machine.error(f"the engine is not proven; exit status {said.returncode}", said)
    return said.stdout


def prove(machine, options="", user=None):
    """Runs verify with no speed limit, asserts exit status 0, and returns the report."""
    command = f"tts-preflight verify --json --max-rtf 1000 --timeout 60 {options}"
    report = json.loads(machine.run(command, user).stdout)
    assert report["proven"]
    return report
