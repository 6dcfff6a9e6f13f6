"""The real wyoming-piper and a real voice, deployed by an ordinary user who is logged in."""

import re
from pathlib import Path

import pytest

import rigs
from hosts import SOURCE
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

from . import readme
from .proof import assert_speaks, prove

pytestmark = pytest.mark.xdist_group("piper")

VOICE = "en_US-ljspeech-medium.onnx"
IMAGE = "docker.io/rhasspy/wyoming-piper:latest"
LOG_IN = """
systemd-run --unit=login --uid=tts --property=PAMName=login sleep infinity
until systemctl -q is-active user@1000; do sleep 0.1; done
"""


@pytest.fixture(scope="module")
def with_image(tmp_path_factory):
    rig, voices = rigs.path("piper"), rigs.path("voices") / "voices"
    with NamespaceMachine(tmp_path_factory.mktemp("piper")) as machine:
        install_program(machine)
        machine.run(LOG_IN)
        machine.put(SOURCE / "tests/deploy/piper", "/home/tts/image", "tts")
        machine.put(rig / "wheels", "/home/tts/image/wheels", "tts")
        machine.put(rig / "base.tar", "/home/tts/base.tar", "tts")
        for file in voices.glob(f"{VOICE}*"):
            machine.put(file, f"/home/tts/{file.name}", "tts")
        machine.run(f"""
            podman import base.tar localhost/bookworm-python
            podman build --layers=false --network=none --tag {IMAGE} image""", "tts")
        yield machine


@pytest.fixture
def machine(with_image):
    yield with_image
    with_image.run(f"systemctl -q is-active login || {{ {LOG_IN} }}")
    with_image.run("tts/install.sh --undo; rm -r tts; podman volume prune --force", "tts")
    with_image.run("test ! -e /var/lib/systemd/linger/tts")


def generate(machine, options):
    return machine.run(f"tts-preflight generate --engine piper {options} --output-dir tts", "tts")


def verify(machine, options=""):
    """Runs verify, asserts exit status 0, and returns the findings by rule."""
    report = prove(machine, options, "tts")
    return {finding["rule"]: finding for finding in report["findings"]}


def test_the_readmes_deployment_speaks_and_does_again_after_a_reboot(machine):
    commands = readme.commands("Deploy an engine")
    assert len(commands) == 3 and VOICE in commands[0]

    machine.run(commands[0], "tts")
    for command in commands[1:]:
        assert_speaks(machine, command, "tts")

    machine.reboot()
    machine.wait_for("systemctl --user is-active tts-engine", "tts")
    assert " user " not in machine.run("loginctl list-sessions --no-legend").stdout
    findings = verify(machine)
    assert findings["verify.speech"]["status"] == findings["verify.residency"]["status"] == "pass"


def test_a_new_user_follows_the_overview_until_the_engine_speaks(machine):
    bare_command, suggest = readme.commands("Which engine can I run?")
    assert "--engine piper" in machine.run(suggest, "tts").stdout

    generation, start = re.findall(r"^  \$ (.*)", machine.run(bare_command, "tts").stdout, re.M)
    machine.run(f"{generation}; ln -s {Path(start.split()[0]).parent} tts", "tts")
    # Put the voice in the volume. Piper would download it on first start, but there is no network.
    machine.run(f"""
        volume=$(sed -n 's|^Volume=\\([^/:]*\\):/data.*|\\1|p' tts/*.container)
        podman volume create "$volume"
        tar -c {VOICE} {VOICE}.json | podman volume import "$volume" -""", "tts")
    assert_speaks(machine, start, "tts")

    overview = machine.run("tts-preflight", "tts").stdout
    assert re.search(r"^tts-piper .* running ", overview, re.M) and "To deploy" not in overview


def test_a_voice_that_cannot_be_downloaded_is_named_from_the_log(machine):
    machine.run("echo options timeout:1 attempts:1 >>/etc/resolv.conf")
    generate(machine, "")
    said = machine.run("tts/install.sh --start", "tts", check=False)

    assert said.returncode == 1
    assert "VoiceNotFoundError" in said.stderr.partition("last log lines")[2]


def test_only_listen_opens_it_to_other_machines(machine):
    url = f"--engine piper --runs 1 --url tcp://{machine.ADDRESS}:10200"

    generate(machine, f"--model {VOICE}")
    assert_speaks(machine, "tts/install.sh --start", "tts")
    refused = machine.run(f"tts-preflight verify {url}", "tts", check=False)
    assert refused.returncode == 1 and "refused" in refused.stdout

    assert "no authentication" in generate(machine, f"--model {VOICE} --listen 0.0.0.0").stderr
    said = assert_speaks(machine, "tts/install.sh --start --max-rtf 1000", "tts")
    assert "Restarting" in said and "and port 10200" in said and "loopback only" not in said
    assert verify(machine, url)["verify.speech"]["status"] == "pass"
