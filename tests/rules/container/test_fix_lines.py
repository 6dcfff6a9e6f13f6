"""Tests that a unit passes the audit after a fix's edits, automatic or not, are applied."""

import json
import re

import pytest

import rigs
from hosts import run
from hosts.repairs import apply_edits, fixes
from hosts.written import KEEP, LINK, audit, remarks, unit

DEVICE = f"AddDevice={LINK}"
BY_PATH = "/dev/dri/by-path/pci-0000:c5:00.0-render"
IGPU = "--device igpu"

# Cases whose fix is a line in the unit: (rule, the unit's lines, audit's options).
WITH_A_LINE = [
    ("unit.syntax", [KEEP, DEVICE, "Volume=/tmp:/v # voices"], ""),
    ("unit.syntax", [KEEP, DEVICE, r"Exec=--match a\qb"], ""),
    ("unit.syntax", [KEEP, DEVICE, 'ContainerName="voice'], ""),
    ("unit.syntax", [KEEP, DEVICE, "Group=0"], ""),
    ("unit.syntax", [KEEP, DEVICE, "[Service]", "Type=simple"], ""),
    ("unit.syntax", [KEEP, DEVICE, "[Service]", "KillMode=none"], ""),
    ("unit.syntax", [KEEP, DEVICE, "[Service]", "Restart=always # forever"], ""),
    ("unit.keys", [KEEP, DEVICE, "Memory=4g"], ""),
    ("unit.keys", [KEEP, DEVICE, "Device=/dev/null"], ""),
    ("unit.keys", [KEEP, DEVICE, "readonly=true"], ""),
    ("unit.references", [KEEP, DEVICE, "Pod=speech"], ""),
    ("unit.device", [KEEP, "AddDevice=/dev/dri/renderD128"], IGPU),
    ("unit.device", [KEEP], IGPU),
    ("unit.device", [KEEP, DEVICE], "--backend hip"),
    ("unit.device", ["AddDevice=/dev/nvidia0 /dev/nvidiactl /dev/nvidia-uvm"], ""),
    ("unit.device", [KEEP, DEVICE, "AddDevice=nvidia.com/gpu=0"], IGPU),
    ("unit.path", [KEEP, f"AddDevice={BY_PATH}"], ""),
    ("unit.path", [KEEP, f"AddDevice=/dev/null {BY_PATH}"], ""),
    ("unit.path", [f"PodmanArgs=--device {BY_PATH} --group-add keep-groups"], ""),
    ("unit.path", ["AddDevice=nvidia.com/gpu=1"], "--device nvidia"),
    ("unit.optional", [KEEP, f"AddDevice=-{LINK}"], ""),
    ("unit.optional", ["AddDevice=-nvidia.com/gpu=0"], ""),
    ("unit.numbered", [KEEP, "AddDevice=/dev/dri/renderD129"], ""),
    ("unit.numbered", [KEEP, "AddDevice=/dev/dri"], IGPU),
    ("unit.rename", [KEEP, f"{DEVICE}:/dev/dri/renderD128"], ""),
    ("unit.groups", [DEVICE, "GroupAdd=render"], ""),
    ("unit.groups", [DEVICE, 'GroupAdd="keep-groups"'], ""),
    ("unit.wait", [KEEP, "AddDevice=/dev/kfd", DEVICE, "[Install]", "WantedBy=default.target"], ""),
    ("access.node", [DEVICE], ""),
    ("access.node", [DEVICE, "GroupAdd=audio"], ""),
    ("access.node", [DEVICE, "GroupAdd=audio", "PodmanArgs=--group-add lp"], ""),
    ("access.node", [DEVICE, "User=1000"], "--rootful"),
    ("access.node", [DEVICE, "User=1000", "GroupAdd=render"], "--rootful"),
]
# Rules whose fixes are commands or advice. If one gets a fix that edits a line, add a case to
# WITH_A_LINE.
WITHOUT_A_LINE = {"unit.generator", "unit.mounts", "unit.ports", "unit.environment", "unit.image",
                  "access.manager-groups", "access.runtime", "access.selinux",
                  "unit.state", "unit.residency", "unit.drift", "unit.name", "unit.visibility",
                  "unit.disk"}


@pytest.mark.parametrize("rule, lines, args", WITH_A_LINE, ids=[case[0] for case in WITH_A_LINE])
def test_the_line_leaves_a_unit_that_works(linked, rule, lines, args):
    user = "root" if "--rootful" in args else "tts"
    report = audit(linked, unit(*lines), *args.split(), user=user)
    (finding,) = [f for f in report.all(rule) if f["fix"]]

    apply_edits(linked.directory, next(way for way in fixes(finding) if not way["commands"]))
    assert remarks(linked.report("audit", "tts.container", *args.split(), user=user)) == {}
    assert "ExecStart=" in rigs.quadlet(linked.directory, user=user != "root").stdout


def test_every_rule_has_a_case():
    rules = {rule["id"] for rule in json.loads(run("explain", "--json").stdout)["rules"]}

    # The fixes of these two rules change files; tests/deploy/test_breakages.py applies them.
    rules -= {"unit.entrypoint", "unit.paths"}
    assert {rule for rule in rules if re.match(r"unit\.|access\.", rule)} == {
        *(case[0] for case in WITH_A_LINE), *WITHOUT_A_LINE}
