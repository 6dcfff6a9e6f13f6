"""verify --unit on a real rootless container."""

import json

import pytest

from deploy import GPU, OTHER_GPU, deploy, install_program, start, write_unit


@pytest.fixture(scope="module")
def engine_pid(guest):
    install_program(guest)
    deploy(guest, "speaker", 8080, "--access", "acl")
    start(guest, "speaker", 8080)
    return int(guest.run("podman inspect -f '{{.State.Pid}}' systemd-speaker", "tts").stdout)


def verify(guest, options, user="tts"):
    result = guest.run(f"tts-preflight verify --unit speaker --json --timeout 60 {options}", user,
                       check=False)
    assert result.stdout, result.stderr
    return result.returncode, {f["rule"]: f for f in json.loads(result.stdout)["findings"]}


@pytest.mark.parametrize("user, options", [("tts", ""), ("root", "--user tts")])
def test_the_containers_process_and_device_are_found(guest, engine_pid, user, options):
    status, findings = verify(guest, f"--passive --window 1 {options}", user)
    residency = findings["verify.residency"]
    (process,) = residency["evidence"]["processes"]

    assert (process["pid"], process["name"], process["unit"]) == (
        engine_pid, "engine", "speaker.service")
    assert process["container"] and residency["device"] == GPU
    # It holds the node open, which is no proof, and virtio-gpu counts nothing.
    assert status == 3 and "does not count a process's work" in residency["message"]


def test_another_device_is_not_open(guest, engine_pid):
    status, findings = verify(guest, f"--passive --window 1 --device {OTHER_GPU}")

    assert status == 1 and f"not have {OTHER_GPU}" in findings["verify.residency"]["message"]


def test_the_published_port_is_asked(guest, engine_pid):
    status, findings = verify(guest, "--runs 1")
    speech = findings["verify.speech"]

    assert status == 1 and speech["evidence"]["url"] == "http://127.0.0.1:8080"
    assert "JSON in place of audio" in speech["message"] and GPU in speech["message"]


def test_a_containers_other_user_is_seen_by_the_fix_that_is_printed(guest, engine_pid):
    write_unit(guest, "nobody", "[Container]\nImage=localhost/engine\nEntrypoint=sleep\nExec=1d\n"
                                "Network=none\nUser=1234\nStopSignal=KILL\n")
    guest.run("systemctl --user start nobody", "tts")
    status, findings = verify(guest, "--unit nobody --window 1")
    (command,) = findings["verify.residency"]["fix"]["commands"]

    assert status == 3 and "hidden" in findings["verify.residency"]["message"]
    assert "runs on the CPU" in guest.run(command, "tts", check=False).stdout


def test_a_stopped_unit_fails(guest, engine_pid):
    guest.run("systemctl --user stop speaker", "tts")
    status, findings = verify(guest, "")
    start(guest, "speaker", 8080)

    assert (status, findings["verify.residency"]["evidence"]["state"]) == (1, "stopped")
