"""verify on a real engine, whose speed depends on what else this machine is doing.

No test may need the engine to keep up. A higher priority would not see to it: nice has no effect
between sessions or cgroups, or on a hypervisor.
"""

import json
import re

EXIT_STATUS = {"ok": 0, "?": 3}


def assert_speaks(machine, script, user=None):
    """Run a script that ends in verify, with its default limit on speed. Returns what it said.

    The engine must be proven in all but its speed, and the exit status must follow from that alone.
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
    """Returns verify's report, once it has exited with 0 under no limit on speed."""
    command = f"tts-preflight verify --json --max-rtf 1000 --timeout 60 {options}"
    report = json.loads(machine.run(command, user).stdout)
    assert report["proven"]
    return report
