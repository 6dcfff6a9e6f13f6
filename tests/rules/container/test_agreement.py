"""Tests that audit of generated files agrees with check, on seeded random hosts and requests."""

import random

import pytest

from hosts import Host, reference_host
from hosts.written import fill_in
from models import piper_voice

AWKWARD = ["two words", "100%", "%h", "$HOME", "${X}", '"q"', "it's", "a\\nb", "#hash", "é", "k=v"]
ENGINES = ["qwentts", "qwentts-legacy", "zonos2", "inflect", "llama", "kokoro", "piper", "generic"]
ROUNDS = 12


def workstation(directory, rng):
    host = Host(directory)
    makers = [host.amdgpu, host.amdgpu_discrete, host.intel_gpu, host.nvidia]
    for make in rng.sample(makers, rng.randint(1, 4)):
        gpu = make()
        gpu.vulkan()
        if make == host.nvidia:
            host.cdi(gpu)
        else:
            gpu.render.set(**rng.choice([{}, {"mode": 0o666}, {"mode": 0o600, "group": "root"}]))
    return host


def board(directory, rng):
    host = Host(directory)
    rng.choice([host.hexagon, host.rknpu])()
    return host


def random_host(directory, rng):
    host = rng.choice([workstation, workstation, board,
                       lambda directory, rng: reference_host(directory)])(directory, rng)
    host.install()
    host.podman(rng.choice(["4.4.1", "4.9.3", "5.4.2"]),
                runtime=rng.choice(["crun"] * 3 + ["runc"]))
    host.user("tts", groups=rng.choice([[], ["render"], ["render", "video"]]),
              manager=rng.random() < 0.8, manager_groups=rng.choice([None, None, []]))
    if rng.random() < 0.2:
        host.selinux(container_use_devices=rng.random() < 0.5)
    return host


def random_request(host, devices, rng):
    engine = rng.choice(ENGINES)
    options = {
        "--backend": [None, None, None, "vulkan", "cuda", "hip"],
        "--access": [None, None, "none", "group", "acl", "world"],
        "--unit": [None, "voice-1", "a.b"],
        "--image": [None, "localhost/own", "example.org/tts-cuda:rocm"],
        "--network": [None, "host"],
        "--env": [None, f"A={rng.choice(AWKWARD)}"],
        "--volume": [None, f"{host.directory / rng.choice(AWKWARD)}:/v"],
        "--exec": [None, "serve 'a b' 100% $x"],
        "--model": [None, piper_voice(host.directory)] if engine == "piper" else [None],
    }
    chosen = {name: rng.choice(values) for name, values in options.items()}
    chosen.update(rng.choice([{"--device": rng.choice(devices)}] * 5 + [{"--backend": "cpu"}]))
    return ["--engine", engine,
            *(word for name, value in chosen.items() if value for word in (name, value))]


@pytest.mark.parametrize("seed", range(10))
def test_audit_adds_nothing_to_check(tmp_path, seed):
    rng = random.Random(seed)
    host = random_host(tmp_path, rng)
    devices = [device["id"] for device in host.census()["devices"]]
    for name in AWKWARD:
        (host.directory / name).mkdir()
    compared = 0

    for number in range(ROUNDS):
        who = rng.choice([["--user", "tts"], ["--user", "tts"], ["--rootful"]])
        args = [*random_request(host, devices, rng), *who]
        checked = host.check(*args)
        if not checked["plan"]["backend"]:
            continue
        written = host.run("generate", "--force", "--output-dir", f"out{number}", *args)
        assert written.returncode == 0, (args, written.stderr)
        fill_in(host, f"out{number}")
        audited = host.report("audit", f"out{number}", *who)

        for key in ("engine", "backend", "device"):
            assert audited["plan"][key] == checked["plan"][key], args
        assert audited.rules("fail") <= checked.rules("fail"), (args, audited["findings"])
        assert audited.rules("warn") <= checked.rules("fail", "warn"), (args, audited["findings"])
        compared += 1
    assert compared >= 1
