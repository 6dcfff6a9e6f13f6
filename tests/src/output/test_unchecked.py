"""A report says what it did not check. All hosts are constructed."""

import shlex

import pytest

from hosts import EXAMPLE, run
from hosts.written import KEEP, LINK, audit, save, unit


def commands(report):
    return [entry["command"] for entry in report["unchecked"] if entry["command"]]


def test_check_names_what_would_settle_the_rest(reference):
    args = ("--user", "tts", "--device", "igpu", "--unit", "voice", "--image", "localhost/a")
    probe, verify = commands(reference.check(*args))
    settling, last = reference.run("check", *args).stdout.splitlines()[-2:]

    assert verify == "tts-preflight verify --user tts --unit voice"
    assert settling.startswith("To check the rest, run: tts-preflight try")
    assert last.startswith("Not checked: ")
    assert reference.check(*shlex.split(probe)[1:]).all("image.probe")


def test_an_unknown_is_listed_with_its_rule(reference):
    reference.igpu.remove("mem_info_gtt_used")
    report = reference.check("--user", "tts", "--device", "igpu")

    assert "memory.fit" in report.rules("unknown")
    assert report.rules("unknown") <= {entry.get("rule") for entry in report["unchecked"]}


def test_a_saved_census_does_not_vouch_for_mounts(linked):
    save(linked, "census.json", linked.run("census", "--json", user="tts").stdout)
    content = unit(KEEP, f"AddDevice={LINK}", "Volume=/gone:/v")
    report = audit(linked, content, "--census", "census.json")

    assert report.returncode == 0
    assert any("mounts" in entry["what"] for entry in report["unchecked"])
    assert "mounts" in run("--census", EXAMPLE, "--volume", "/gone:/v").stdout.splitlines()[-1]


@pytest.mark.parametrize("files", [[], ["Containerfile"], ["99-keyboard.rules"]])
def test_a_report_that_judged_nothing_is_no_pass(linked, files):
    save(linked, "Containerfile", "FROM debian:13\nRUN apt-get install -y nginx\n")
    save(linked, "99-keyboard.rules", 'SUBSYSTEM=="usb", MODE="0660"\n')
    text = linked.run("audit", *files, user="tts")
    report = linked.report("audit", *files, user="tts")

    assert "Ready" not in text.stdout and "Nothing was checked" in text.stdout
    assert text.returncode == report.returncode == 3
    assert report["unchecked"]
