"""audit --fix on a stack of the real Piper, under the real Docker."""

import json

import pytest

from . import readme
from .proof import prove
from .test_piper import IMAGE, VOICE

pytestmark = pytest.mark.xdist_group("status")

STACK = f"""# The voice of the house.
x-common: &common
  image: {IMAGE}
  restart: "no"

services:
  piper:
    <<: *common
    command: --voice {VOICE.removesuffix(".onnx")}
    volumes:
      - .:/data:ro  # the voices
    ports:
      - "127.0.0.1:10200:${{PIPER_PORT}}"
    group_add: [keep-groups]
  db:
    image: base
    command: sleep 1000
    stop_grace_period: 0s
    network_mode: none
"""


@pytest.fixture
def stack(piper_machine):
    piper_machine.run(f"""
        mkdir -p /srv/house; cd /srv/house; cp /home/tts/{VOICE}* .; chmod 644 *
        echo 'PIPER_PORT=5000 # from an older guide' >.env; cat >compose.yaml""",
                      input=STACK.encode())
    yield lambda script: piper_machine.run(f"cd /srv/house; {script}", check=False)
    piper_machine.run("cd /srv/house; docker compose down --timeout 0 --volumes; rm -r /srv/house")


def test_a_broken_stack_is_repaired_and_speaks(piper_machine, stack):
    diff, fix = readme.commands("Repair my file")
    assert stack("docker compose up -d piper").returncode != 0

    assert "+PIPER_PORT=10200 # from an older guide" in stack(diff).stdout
    said = stack(fix)
    assert said.returncode == 0, said.stdout
    assert stack("cat compose.yaml").stdout == STACK.replace("keep-groups", "")

    steps = json.loads(stack("mv .env.~1~ .env; tts-preflight audit --fix --json .").stdout)
    for command in steps["repair"]["steps"][-1]["commands"]:
        assert stack(command).returncode == 0
    assert prove(piper_machine, "--container house-piper-1")["plan"]["engine"] == "piper"
