"""A Compose stack of the real Piper and the real Whisper, under the real Docker."""

import json

import pytest

from .breakages import VOICE
from .test_piper import IMAGE

pytestmark = pytest.mark.xdist_group("breakages")

STACK = f"""services:
  piper:
    image: {IMAGE}
    command: --voice {VOICE}
    volumes: [/srv/shared/voices/voices:/data:ro]
    ports: ["127.0.0.1:18200:10200"]
  whisper:
    image: base
    entrypoint: /opt/whisper/bin/python3
    command: -m wyoming_faster_whisper --uri tcp://0.0.0.0:10300 --data-dir /tmp
      --model /opt/whisper/model --local-files-only --compute-type int8 --cpu-threads 1
    volumes: [/srv/shared/whisper:/opt/whisper:ro]
    ports: ["127.0.0.1:18300:10300"]
"""


@pytest.fixture
def machine(rigs_machine):
    rigs_machine.run("mkdir /srv/house; cat >/srv/house/compose.yaml", input=STACK.encode())
    yield rigs_machine
    rigs_machine.run("cd /srv/house; docker compose down --timeout 0; rm -r /srv/house")


def test_status_shows_the_stack_and_its_command_checks_the_words(machine):
    machine.run("""
        cd /srv/house; docker compose up -d
        for name in piper whisper; do
            until docker compose logs $name | grep -q Ready; do
                docker compose exec -T $name sleep 1
            done
        done""")
    report = json.loads(machine.run("tts-preflight status --json --timeout 60").stdout)
    said = machine.run("tts-preflight status --timeout 60").stdout
    rows = {row["name"]: row for row in report["services"] if row["name"].startswith("house")}
    held = {part["name"]: part["bytes"] for part in report["memory"][0]["services"]}

    assert {(row["engine"], row["task"], row["state"]) for row in rows.values()} == {
        ("piper", "tts", "running"), ("wyoming-faster-whisper", "stt", "running")}
    assert all(held[name] == row["host_bytes"] > 0 for name, row in rows.items())

    (command,) = [line for line in said.splitlines() if "house" in line and "--transcriber" in line]
    proof = json.loads(
        machine.run(f"{command} --json --runs 1 --max-rtf 1000 --timeout 60").stdout)
    assert [f["status"] for f in proof["findings"] if f["rule"] == "verify.words"] == ["pass"]


@pytest.mark.parametrize("directory, said", [
    ("/srv/models", "the mount at /data"), ("/var/lib/containers/storage", "image store")])
def test_a_full_disk_fails(rigs_machine, directory, said):
    def failures():
        report = rigs_machine.run(
            f"tts-preflight audit --json --timeout 60 --command "
            f"'podman run -v /srv/models:/data:ro {IMAGE} --voice v'", check=False).stdout
        return [f["message"] for f in json.loads(report)["findings"] if f["rule"] == "unit.disk"]

    rigs_machine.run(f"mkdir -p /srv/models {directory}; mount -t tmpfs -o size=8m x {directory}")
    try:
        assert not failures()
        rigs_machine.run(f"head -c 8m /dev/zero >{directory}/filler || true")
        (message,) = failures()
        assert said in message
        if directory == "/srv/models":
            rigs_machine.run(f"mount -o remount,ro {directory}")
            assert not failures()
    finally:
        rigs_machine.run(f"umount {directory}")
