"""Tests generated files with the real programs that read them."""

import json
import re
import shlex
import subprocess

import pytest

import rigs
from hosts import SOURCE, Host, run

VARIANTS = {
    "vulkan": ["--device", "igpu"],
    "hip": ["--device", "igpu", "--backend", "hip", "--engine", "kokoro"],
    "cuda": ["--device", "nvidia"],
    "nvidia-vulkan": ["--device", "nvidia", "--backend", "vulkan", "--engine", "zonos2"],
    "xdna": ["--device", "amdxdna", "--engine", "neutts-ryzenai", "--exec", "serve"],
    "hexagon": ["--device", "cdsp", "--engine", "llama"],
    "rknn": ["--device", "RKNPU", "--engine", "inflect"],
    "cpu": ["--backend", "cpu"],
}
KEYS = json.loads((SOURCE / "rules/data/quadlet-keys.json").read_text())


@pytest.fixture(scope="module")
def census(tmp_path_factory):
    """The census of a constructed host with one device of every kind."""
    host = Host(tmp_path_factory.mktemp("everything"))
    for add in (host.amdgpu, host.xdna, host.hexagon, host.rknpu, host.xrt, host.podman):
        add()
    host.cdi(host.nvidia())
    host.user("tts")
    return host.census("--user", "tts")


def generate(census, directory, *args, podman="5.4.2"):
    census = {**census, "podman": {**census["podman"], "version": podman}}
    result = run("generate", "--census", "-", "--output-dir", directory, *args,
                 input=json.dumps(census))
    assert result.returncode == 0, result.stderr
    return directory


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("whose", [[], ["--rootful"]], ids=["rootless", "rootful"])
def test_every_access(census, tmp_path, variant, whose):
    for access in ("auto", "group", "acl", "world"):
        generate(census, tmp_path / access, *VARIANTS[variant], *whose, "--access", access,
                 "--unit", access)
        rules = tmp_path / access / f"99-{access}.rules"
        assert rules.exists() == (variant not in ("cuda", "nvidia-vulkan", "cpu"))
        if rules.exists():
            verified = rigs.udevadm_verify(rules)
            assert verified.returncode == 0, verified.stderr
    converted = rigs.quadlet(tmp_path, user=not whose)

    assert converted.returncode == 0, converted.stderr
    assert converted.stdout.count("\nExecStart=") == 4
    subprocess.run(["shellcheck", *tmp_path.glob("*/install.sh")], check=True)


@pytest.mark.parametrize("podman", [None, "4.4.1", "4.9.3", "5.0.2"])
@pytest.mark.parametrize("variant", ["vulkan", "xdna"])
def test_older_podman_gets_only_its_keys_and_the_same_container(census, tmp_path, podman, variant):
    old = generate(census, tmp_path / "old", *VARIANTS[variant], podman=podman)
    new = generate(census, tmp_path / "new", *VARIANTS[variant])
    section = (old / "tts-engine.container").read_text().split("[Container]")[1].split("\n[")[0]
    known = {key for since, keys in KEYS.items() if since <= (podman or "4.4") for key in keys}

    def words(directory):
        return sorted(part for word in rigs.exec_start(rigs.quadlet(directory).stdout)
                      for part in word.split("="))

    assert set(re.findall(r"^(\w+)=", section, re.MULTILINE)) <= known
    assert words(old) == words(new)


def test_odd_text_comes_through_the_generator(census, tmp_path):
    words = ["a b", 'c"d', "e'f", "g\\h", "100%", "$HOME", "${X}", "x;y", "#", "é", "\\"]
    generate(census, tmp_path, "--backend", "cpu", "--exec", shlex.join(words),
             "--env", "A=" + " ".join(words), "--volume", "/my \"dir\" %h $X:/v")
    started = [w.replace("%%", "%").replace("$$", "$")
               for w in rigs.exec_start(rigs.quadlet(tmp_path).stdout)]

    assert started[-len(words):] == words
    assert "A=" + " ".join(words) in started and '/my "dir" %h $X:/v' in started


def test_the_dropin_replaces_a_units_device(census, tmp_path):
    (tmp_path / "own.container").write_text("[Container]\nImage=x/y\nGroupAdd=992\n"
                                            "AddDevice=/dev/dri/renderD128\n")
    (tmp_path / "own.container.d").mkdir()
    run("generate", "--census", "-", "--device", "igpu", "--unit", "own", "--print", "dropin",
        "--output", tmp_path / "own.container.d/50.conf", input=json.dumps(census))
    started = " ".join(rigs.exec_start(rigs.quadlet(tmp_path).stdout)).replace("=", " ")

    assert re.findall(r"--device (\S+)", started) == ["/dev/own_gpu"]
    assert re.findall(r"--group-add (\S+)", started) == ["keep-groups"]
