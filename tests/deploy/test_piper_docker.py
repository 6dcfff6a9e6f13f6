"""The real wyoming-piper under a real dockerd, and from a venv with no container."""

import json

import pytest

import rigs
from hosts import SOURCE
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

from . import readme
from .proof import assert_speaks, prove
from .test_piper import IMAGE, LOG_IN, VOICE

pytestmark = pytest.mark.xdist_group("piper-docker")

INSTALL = "install --quiet --no-index --no-compile --find-links /srv/wheels wyoming-piper"
# The wheels are for Debian 12's Python, which runs on Debian 13 too.
BUILD = f"""
systemctl enable --now docker
docker import /srv/base.tar base
docker run --name build --network none -v /srv:/srv:ro -w /usr/src base sh -ec \\
    'python3 -m venv .venv; .venv/bin/pip {INSTALL}; cp /srv/docker_run.sh .'
docker commit --change 'ENTRYPOINT ["bash", "docker_run.sh"]' --change 'CMD []' build {IMAGE}
docker rm build
"""
VENV = f"""
mkdir /opt/base; tar -C /opt/base -xf /srv/base.tar ./usr/bin/python3.11 ./usr/lib/python3.11
/opt/base/usr/bin/python3.11 -m venv /opt/piper
/opt/piper/bin/pip {INSTALL}
"""


def build_piper(machine):
    """Builds Piper's image in Docker, and gives the user tts a voice."""
    rig, voices = rigs.path("piper"), rigs.path("voices") / "voices"
    for file in (rig / "wheels", rig / "base.tar", SOURCE / "tests/deploy/piper/docker_run.sh"):
        machine.put(file, f"/srv/{file.name}")
    for file in voices.glob(f"{VOICE}*"):
        machine.put(file, f"/home/tts/{file.name}", "tts")
    machine.run(BUILD)


def build_piper_for_both(machine):
    """Also gives the image to the rootless Podman of tts, and logs tts in."""
    machine.run(LOG_IN)
    build_piper(machine)
    machine.run(f"sudo docker save {IMAGE} | podman load --quiet", "tts")


@pytest.fixture(scope="module")
def with_piper(tmp_path_factory):
    with NamespaceMachine(tmp_path_factory.mktemp("piper")) as machine:
        install_program(machine)
        build_piper(machine)
        machine.run(VENV)
        yield machine


@pytest.fixture
def machine(with_piper):
    yield with_piper
    with_piper.run("tts/install.sh --undo; sudo rm -r tts", "tts")
    with_piper.run("""
        test ! -e /etc/tts-preflight; test -z "$(docker ps -aq)"
        test -z "$(find /etc/systemd -name '*tts-engine.service')" """)


def report(machine, command, user="tts"):
    return json.loads(machine.run(f"{command} --json", user).stdout)


@pytest.mark.parametrize("heading, runtime", [("With Docker", "docker"),
                                              ("Without a container", "none")])
def test_the_readmes_deployment_speaks_and_does_again_after_a_reboot(machine, heading, runtime):
    generate, start, verify = readme.commands(heading)
    machine.run(generate, "tts")
    assert_speaks(machine, start, "tts")
    assert_speaks(machine, verify, "tts")
    assert "127.0.0.1:10200" in machine.run("ss -Hltn sport = 10200").stdout

    machine.reboot()
    assert prove(machine)["plan"]["runtime"] == runtime

    # The running engine must not block its own redeployment, and must pass an audit.
    assert "FAIL" not in machine.run(generate, "tts").stderr
    assert "nothing has changed" in assert_speaks(machine, start, "tts")
    for what in ("tts", "--unit tts-engine"):
        audit = report(machine, f"sudo tts-preflight audit {what}")
        assert {f["status"] for f in audit["findings"]} <= {"pass", "skip"}, audit
    (deployment,) = report(machine, "tts-preflight census", "root")["deployments"]
    assert deployment["running"] and deployment["engine"] == "piper"


def test_an_engine_that_dies_under_docker_is_named_from_its_log(machine):
    machine.run("""tts-preflight generate --runtime docker --engine piper \\
        --exec '--voice a --nonsense' --output-dir tts""", "tts")
    said = machine.run("tts/install.sh --start", "tts", check=False)

    assert said.returncode == 1
    assert "unrecognized arguments: --nonsense" in said.stderr.partition("last log lines")[2]


def test_a_dynamic_user_reads_its_voice_and_writes_nowhere_else(machine):
    assert_speaks(machine, f"""
        sudo tts-preflight generate --rootful --runtime none --engine piper --model {VOICE} \\
            --entrypoint /opt/piper/bin/wyoming-piper --output-dir tts
        tts/install.sh --start""", "tts")
    pid = machine.run("systemctl show -P MainPID tts-engine").stdout.strip()

    assert 61184 <= int(machine.run(f"stat -c %u /proc/{pid}").stdout) <= 65519
    for path in (f"/run/tts-engine/models/{VOICE}", "/opt/piper/x"):
        assert "Read-only" in machine.run(f"nsenter -m -t {pid} touch {path}", check=False).stderr
    rating = machine.run("systemd-analyze security tts-engine | tail -n 1").stdout
    assert " OK " in rating
