"""Tests install.sh next to another service, without udev, and what the container receives."""

import shlex

import pytest

import models
from hosts import EXAMPLE
from rigs.standin import NEIGHBOR, UNITS, deploy, generate, start, write_unit

STATE = f"""
ls -A /dev /etc/udev/rules.d /var/lib/systemd/linger {UNITS} /etc/containers/systemd
ls -d /var/lib/tts-* || true; cat /etc/group
"""


@pytest.fixture(autouse=True)
def leaves_the_host_as_it_was(machine):
    def state():
        neighbor = machine.run("systemctl --user show -p ActiveState,InvocationID llm", "tts")
        return machine.run(STATE).stdout, neighbor.stdout

    machine.run("mkdir -p /etc/udev/rules.d /etc/containers/systemd")
    write_unit(machine, "llm", NEIGHBOR)
    machine.run("systemctl --user start llm", "tts")
    before = state()
    yield
    assert state() == before


def test_a_file_of_the_users_is_replaced_only_by_force_and_comes_back(machine):
    write_unit(machine, "mine", NEIGHBOR)
    # Generate for another host's GPU, so that there is also a udev rule that must not be installed.
    machine.run("tts-preflight generate --census - --device igpu --unit mine --output-dir gpu",
                "tts", input=EXAMPLE.read_bytes())
    machine.run("sed -i s,/EDIT-ME/,/srv/, gpu/mine.container", "tts")

    refused = machine.run("gpu/install.sh", "tts", check=False)
    assert refused.returncode == 1 and "--force" in refused.stderr
    assert not machine.run("ls /etc/udev/rules.d").stdout

    generate(machine, "mine", 8080)
    machine.run("mine/install.sh --force", "tts")
    assert "ExecStartPre" in machine.run(f"cat {UNITS}/mine.container").stdout
    machine.run("mine/install.sh --undo", "tts")
    assert machine.run(f"cat {UNITS}/mine.container; rm {UNITS}/mine.container").stdout == NEIGHBOR


def test_odd_text_reaches_the_container(machine, tmp_path):
    name = """a "b" 'c' 100% $HOME ${USER} %h \\n.gguf"""
    words = ["--port", "8080", name, "x;y", "$", "é#"]
    machine.put(models.gguf(tmp_path / "m.gguf", "llama"), f"/home/tts/my $dir %u/{name}", "tts")
    machine.run(f"ln -sf {shlex.quote(f'my $dir %u/{name}')} cached.gguf", "tts")
    deploy(machine, "odd", 8080, "--model", f"my $dir %u/{name}", "--model", "cached.gguf",
           "--exec", shlex.join(words), "--env", f"ODD={name}")
    engine = start(machine, "odd", 8080)

    assert engine["argv"][1:] == words
    assert engine["env"]["ODD"] == name
    assert engine["models"] == [name, "cached.gguf"]
    machine.run("podman exec systemd-odd grep -q GGUF /models/cached.gguf", "tts")
    machine.run("odd/install.sh --undo", "tts")
