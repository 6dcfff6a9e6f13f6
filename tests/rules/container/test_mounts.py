"""Tests the checks of files that are mounted into a container. All hosts are constructed."""

import os

import pytest

from hosts.written import KEEP, LINK, audit, save, troubles, unit

GOOD = unit(KEEP, f"AddDevice={LINK}")
FAILS = {"unit.mounts": ("fail", 5)}
LABEL = "system_u:object_r:container_file_t:s0"


@pytest.mark.parametrize("line", [
    "Volume=/home/tts/a.gguf:/models/a:ro", "Volume=%h/a.gguf:/a",
    "Mount=type=bind,source=/home/tts/a.gguf,target=/a", "PodmanArgs=-v /home/tts/a.gguf:/a",
    "EnvironmentFile=/home/tts/a.gguf"])
def test_a_source_must_exist(linked, line):
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == FAILS

    linked.write("/home/tts/a.gguf", "")
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == {}


def test_a_relative_source_is_beside_the_unit(linked):
    assert troubles(audit(linked, GOOD + "Volume=./voices:/v\n", name="a/tts.container")) == FAILS

    save(linked, "a/voices/one", "")
    assert troubles(audit(linked, GOOD + "Volume=./voices:/v\n", name="a/tts.container")) == {}


@pytest.mark.parametrize("line, expected", [
    ("Volume=/EDIT-ME/model.gguf:/m", FAILS),
    ("Volume=~/voices:/v", FAILS),
    ("Volume=/tmp:v", FAILS),
    ("Mount=type=volume,source=/tmp,target=/v", FAILS),
    ("Mount=type=volume,source=voices,target=/v", {}),
    ("Volume=/tmp:/v:readonly", FAILS),
    ("Volume=/tmp:/v\nVolume=/etc:/v", {"unit.mounts": ("fail", 6)}),
    ("Volume=%t/bus:/bus", {"unit.mounts": ("unknown", 5)}),
    ("Volume=%h/new:/v\n[Service]\nExecStartPre=/bin/mkdir -p %h/new", {}),
    ("Volume=voices:/v:U,z", {}),
    ("Volume=/anonymous", {}),
])
def test_what_podman_takes_for_a_volume(linked, line, expected):
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == expected


@pytest.mark.parametrize("user", ["tts", "root"])
def test_the_account_must_reach_the_source(linked, user):
    content = GOOD + f"Volume={linked.write('/srv/models/a.gguf', '')}:/a\n"
    assert troubles(audit(linked, content, "--user", "tts", user=user)) == {}

    linked.mkdir("/srv/models", mode=0o700)
    assert troubles(audit(linked, content, "--user", "tts", user=user)) == FAILS
    assert troubles(audit(linked, content, "--rootful", user="root")) == {}


def test_check_judges_its_volumes_and_the_gate_does_not(linked):
    args = ("--device", "igpu", "--volume", "/srv/voices:/v")
    assert linked.check(*args, user="tts").rules("fail") == {"unit.mounts"}
    assert linked.check("--gate", *args, user="tts").returncode == 0

    linked.mkdir("/srv/voices")
    assert linked.check(*args, user="tts").returncode == 0


@pytest.mark.parametrize("source", ["~/v", "%h/v"])
def test_a_volume_in_the_home_is_in_the_services(reference, source):
    reference.mkdir("/home/tts/v")
    result = reference.run("generate", "--user", "tts", "--print", "quadlet", "--device", "igpu",
                           "--volume", f"{source}:/v")

    assert "\nVolume=/home/tts/v:/v\n" in result.stdout


@pytest.mark.parametrize("enforcing", [True, False])
def test_only_its_owner_can_relabel_a_file(linked, enforcing):
    model = linked.path(linked.write("/srv/a.gguf", ""))
    content = GOOD + "Volume=/srv/a.gguf:/a:ro,z\n"
    assert troubles(audit(linked, content)) == {}

    linked.selinux(enforcing, container_use_devices=True)
    report = audit(linked, content)
    assert troubles(report) == FAILS
    assert report.rule("unit.mounts")["fix"]["commands"] == [f"sudo chcon -R {LABEL} /srv/a.gguf"]
    assert troubles(audit(linked, content + "SecurityLabelDisable=true\n")) == {}
    assert troubles(audit(linked, content, user="root")) == {}

    os.chown(model, linked.uid("tts"), 0)
    assert troubles(audit(linked, content)) == {}
