"""Runs status on the real Piper under Quadlet and Compose. Each fault is diagnosed and fixed."""

import json

import pytest

from hosts import SOURCE

from . import readme
from .proof import prove
from .test_piper import IMAGE, VOICE

pytestmark = pytest.mark.xdist_group("status")

OWN = f"""services:
  voice:
    image: {IMAGE}
    command: --uri tcp://0.0.0.0:10200 --data-dir /models --voice /models/{VOICE}
    volumes: [/home/tts:/models:ro]
    ports: ["127.0.0.1:10200:10200"]
    restart: unless-stopped
"""


class Deployment:
    def __init__(self, machine, runtime):
        self.machine, self.runtime = machine, runtime
        self.user = "tts" if runtime == "podman" else "root"
        self.manager = "systemctl --user" if runtime == "podman" else "systemctl"

    def run(self, script, **options):
        return self.machine.run(f"cd /home/tts; {script}", self.user, **options)

    def install(self, options=""):
        self.run(
            f"""tts-preflight generate --runtime {self.runtime} --engine piper --model {VOICE} \\
            --output-dir {self.runtime} {options}; {self.runtime}/install.sh""")

    def restart(self):
        self.run(f"{self.manager} restart tts-engine", check=False)

    def await_finding(self, rule, words):
        file = f"/tmp/{self.user}.json"
        said = self.machine.wait_for(f"""
            tts-preflight status --json --timeout 60 >{file} && exit 1
            grep -A3 '"rule": "{rule}"' {file} | grep -qe '{words}'; cat {file}""", self.user)
        return next(f for f in json.loads(said.stdout)["findings"] if f["rule"] == rule)

    def apply(self, finding):
        self.run("\n".join(finding["fix"]["commands"]))

    def await_health(self):
        self.machine.wait_for("tts-preflight status --strict --timeout 60", self.user)
        prove(self.machine, "--runs 1", self.user)


@pytest.fixture(scope="module")
def machine(piper_machine):
    return piper_machine


@pytest.fixture(scope="module", params=["podman", "docker"])
def installed(request, machine):
    deployment = Deployment(machine, request.param)
    deployment.install()
    yield deployment
    deployment.run(f"{request.param}/install.sh --undo --force")


@pytest.fixture
def piper(installed):
    installed.restart()
    installed.await_health()
    return installed


def test_a_healthy_host_gets_a_few_quiet_lines(piper):
    lines = piper.machine.run("tts-preflight status").stdout.splitlines()
    assert len(lines) == 10 and lines[1].split()[:5] == [
        "tts-engine", piper.user, "quadlet" if piper.user == "tts" else "compose", "running", "CPU"]


def test_the_timers_service_sees_it(piper):
    unit, metrics = "tts-preflight-status.service", "/var/lib/prometheus/node-exporter"
    piper.machine.put(SOURCE / "contrib" / unit, f"/etc/systemd/system/{unit}")
    said = piper.machine.run(f"mkdir -p {metrics}; systemctl start {unit}; cat {metrics}/*").stdout

    assert f'service_up{{host="rig",service="tts-engine",user="{piper.user}"}} 1' in said
    assert "trouble" not in said


def test_the_voice_is_deleted(piper):
    piper.run(f"mv {VOICE} away")
    piper.restart()
    assert VOICE in piper.await_finding("unit.mounts", "fail")["message"]
    piper.run(f"mv away {VOICE}")
    piper.apply(piper.await_finding("unit.state", "fail"))
    piper.await_health()


def test_the_port_is_taken(piper):
    piper.run(f"{piper.manager} stop tts-engine")
    piper.machine.run("systemd-run --unit=squatter systemd-socket-activate -l 127.0.0.1:10200 true")
    piper.machine.wait_for("ss -Hltn sport = 10200 | grep .")
    piper.restart()
    assert "10200" in piper.await_finding("unit.ports", "fail")["message"]
    assert "the engine's port is already" in piper.await_finding("log.start", "fail")["message"]
    piper.machine.run("systemctl stop squatter")
    piper.restart()
    piper.await_health()


def test_a_wrong_flag(piper):
    piper.install("--exec '--voice a --nonsense'")
    piper.restart()
    assert "--nonsense" in piper.await_finding("log.start", "fail")["message"]
    piper.install()
    piper.restart()
    piper.await_health()


def test_the_files_have_changed_since_the_start(piper):
    piper.run("sleep 1")
    piper.install("--env ADDED=1")
    finding = piper.await_finding("unit.drift", "fail")
    assert "ADDED" in finding["message"] and "restart" in finding["fix"]["commands"][-1]
    piper.apply(finding)
    piper.await_health()

    piper.run(f"sleep 1; cp -p {VOICE} new; mv new {VOICE}")
    piper.apply(piper.await_finding("unit.drift", "has been replaced"))
    piper.await_health()
    piper.install()


def test_the_gate_refuses(piper):
    piper.run(f"""tts-preflight generate --from {piper.runtime} --need 9000GiB --force
        {piper.runtime}/install.sh || true""")
    piper.restart()
    finding = piper.await_finding("log.gate", "fail")
    assert "memory.fit" in finding["message"] and "smaller model" in finding["fix"]["summary"]
    piper.install()
    piper.restart()
    piper.await_health()


def test_a_project_of_ones_own_and_the_readmes_diagnoses(machine):
    own = Deployment(machine, "docker")
    machine.run("mkdir /home/tts/own; cat >/home/tts/own/compose.yaml",
                input=OWN.replace("127.0.0.1:10200", "127.0.0.1:10300").encode())
    own.run("cd own; sed -i 's/^    restart/    container_name: voice\\n&/' compose.yaml")
    own.run("cd own; docker compose up -d")
    for heading in ("Why is my container on the CPU?", "What is wrong now?"):
        for command in readme.commands(heading):
            assert own.run(f"cd own; {command}").stdout

    own.run("sleep 1; sed -i 's/--data-dir/--nonsense &/' own/compose.yaml")
    own.apply(own.await_finding("unit.drift", "the command"))
    assert own.await_finding("log.start", "--nonsense")["service"] == "voice"
    own.run("cd own; docker compose down")
