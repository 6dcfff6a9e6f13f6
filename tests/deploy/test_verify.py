"""verify --unit on a real rootless container."""

import pytest

from rigs.standin import deploy, start, verify, write_unit


@pytest.fixture
def speaker(machine):
    deploy(machine, "speaker", 8080)
    start(machine, "speaker", 8080)


def test_the_published_port_is_asked(machine, speaker):
    status, findings = verify(machine, "--runs 1")
    speech = findings["verify.speech"]

    assert status == 1 and speech["evidence"]["url"] == "http://127.0.0.1:8080"
    assert "JSON in place of audio" in speech["message"] and '"status":"ok"' in speech["message"]


def test_a_containers_other_user_is_seen_by_the_fix_that_is_printed(machine):
    write_unit(machine, "nobody", "[Container]\nImage=localhost/engine\nEntrypoint=sleep\nExec=1d\n"
                                  "Network=none\nUser=1234\nStopSignal=KILL\n")
    machine.run("systemctl --user start nobody", "tts")
    status, findings = verify(machine, "--unit nobody --window 1 --backend vulkan")
    (command,) = findings["verify.residency"]["fix"]["commands"]

    assert status == 3 and "hidden" in findings["verify.residency"]["message"]
    assert "runs on the CPU" in machine.run(command, "tts", check=False).stdout


def test_a_stopped_unit_fails(machine, speaker):
    machine.run("systemctl --user stop speaker", "tts")
    status, findings = verify(machine, "")

    assert (status, findings["verify.residency"]["evidence"]["state"]) == (1, "stopped")
