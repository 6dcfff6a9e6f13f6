"""Tests install.sh --start. The stand-in cannot speak, so test_piper.py covers success."""

import pytest

from rigs.standin import UNITS, answer, answers, deploy, generate

NO_SPEECH = "JSON in place of audio"


def start(machine, user="tts", directory="voice"):
    return machine.run(f"{directory}/install.sh --start", user, check=False)


def invocation(machine):
    """Returns an id that changes whenever the service restarts."""
    return machine.run("systemctl --user show -P InvocationID voice", "tts").stdout


@pytest.fixture
def running(machine):
    generate(machine, "voice", 8080)
    assert "Starting voice" in start(machine).stdout
    return invocation(machine)


def test_without_it_nothing_starts_and_the_hint_names_it(machine):
    said = deploy(machine, "voice", 8080)

    assert "voice/install.sh --start" in said.stdout
    assert not answers(machine, 8080)
    # The CPU needs no udev rule, and lingering is already on for tts.
    assert "needs root" not in said.stderr


@pytest.mark.parametrize("owner, caller", [("tts", "tts"), ("tts", "root"), ("root", "root"),
                                           ("root", "tts"), ("other", "tts")])
def test_the_owners_engine_is_started_and_verified_whoever_runs_it(machine, owner, caller):
    if owner == "other":
        machine.run("podman save localhost/engine >/srv/saved.tar")
        machine.run("loginctl enable-linger other; systemctl start user@1001")
        machine.run("podman load </srv/saved.tar", "other")
    generate(machine, "voice", 8080, "--output-dir", "/tmp/voice", user=owner)
    said = start(machine, caller, "/tmp/voice")

    assert said.returncode == 1 and NO_SPEECH in said.stdout, said
    assert "voice runs, but verify failed" in said.stderr
    assert said.stderr.count("again with sudo") == (caller not in (owner, "root"))
    assert machine.run("ps -o user= -C engine").stdout.split() == [owner]


def test_an_unchanged_engine_is_left_alone_and_verified(machine, running):
    generate(machine, "voice", 8080)
    said = start(machine)

    assert "nothing has changed" in said.stdout and NO_SPEECH in said.stdout
    assert invocation(machine) == running


def test_a_changed_unit_restarts_it_once(machine, running):
    generate(machine, "voice", 8080, "--env", "PITCH=low")

    assert "Restarting voice" in start(machine).stdout
    assert answer(machine, 8080)["env"]["PITCH"] == "low"
    restarted = invocation(machine)
    start(machine)
    assert invocation(machine) == restarted != running


def test_a_change_that_was_installed_earlier_restarts_it(machine, running):
    deploy(machine, "voice", 8080, "--env", "PITCH=low")
    assert invocation(machine) == running

    start(machine)
    assert answer(machine, 8080)["env"]["PITCH"] == "low"


def test_a_change_that_a_restart_by_hand_has_taken_up_does_not(machine, running):
    deploy(machine, "voice", 8080, "--env", "PITCH=low")
    machine.run("systemctl --user restart voice", "tts")
    restarted = invocation(machine)

    start(machine)
    assert invocation(machine) == restarted
    machine.run("voice/install.sh --undo", "tts")
    assert machine.run(f"ls -A {UNITS}").stdout == ""


def test_a_rebuilt_image_restarts_it(machine, running):
    machine.run("mkdir src; cat >src/Containerfile; podman build -t localhost/engine src", "tts",
                input=b"FROM localhost/engine\nENV BUILD=second\n")

    assert "Restarting voice" in start(machine).stdout
    assert answer(machine, 8080)["env"]["BUILD"] == "second"


def test_a_gate_that_says_no_leaves_the_old_engine_running(machine, running):
    installed = machine.run(f"cat {UNITS}/voice.container").stdout
    generate(machine, "voice", 8080, "--need", "1000TiB", "--force")
    said = start(machine)

    assert said.returncode == 1 and "memory.fit" in said.stdout
    assert invocation(machine) == running and answers(machine, 8080)
    assert machine.run(f"cat {UNITS}/voice.container").stdout == installed


def test_not_proven_is_passed_on_with_no_log(machine):
    generate(machine, "voice", 8080)
    machine.run("sed -i '/^PublishPort/d' voice/voice.container", "tts")
    said = start(machine)

    assert said.returncode == 3, said
    assert "log" not in said.stderr


@pytest.mark.parametrize("owner", ["tts", "root"])
def test_an_engine_that_dies_while_loading_shows_its_last_lines(machine, owner):
    script = r"seq 100 140; printf \"\033[2Jno such voice\n\"; sleep 2; exit 1"
    generate(machine, "voice", 8080, "--entrypoint", "/bin/sh", "--exec", f'-c "{script}"',
             user=owner)
    said = start(machine, owner)

    assert said.returncode == 1 and "voice has stopped" in said.stderr
    assert "  140\n" in said.stderr and "no such voice" in said.stderr
    assert "  100\n" not in said.stderr and "\033" not in said.stderr


def test_an_image_that_cannot_be_pulled_shows_podmans_error(machine):
    generate(machine, "voice", 8080, "--image", "localhost/absent")
    said = start(machine)

    assert said.returncode == 1 and "Cannot pull the image localhost/absent" in said.stderr
    assert "connection refused" in said.stderr
    machine.run(f"test ! -e {UNITS}/voice.container")


def test_help_and_bad_usage_change_nothing(machine, running):
    generate(machine, "voice", 8080, "--env", "PITCH=low")
    assert "--max-rtf FACTOR" in machine.run("voice/install.sh --help", "tts").stdout

    for options, complaint in [("--start --undo", "cannot be combined"), ("--stat", "Usage"),
                               ("--max-rtf 2", "needs --start"), ("--start --max-rtf", "a value"),
                               ("--start --max-rtf=fast", "fast")]:
        said = machine.run(f"voice/install.sh {options}", "tts", check=False)
        assert said.returncode == 2 and complaint in said.stderr
    assert invocation(machine) == running
    machine.run(f"! grep -r PITCH {UNITS}")
