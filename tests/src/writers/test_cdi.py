"""generate --print cdi. tests/vm/test_boot.py gives a spec to the real Podman and Docker."""

import json

import pytest

from hosts import EXAMPLE, run


def generate(*args):
    return run("generate", "--print", "cdi", "--census", EXAMPLE, *args)


@pytest.mark.parametrize("args, version, name, paths", [
    ("--device igpu", "0.3.0", "tts-preflight/gpu=pci-0000-c5-00.0", ["/dev/dri/renderD129"]),
    ("--device igpu --backend hip --unit tts", "0.3.0", "tts-preflight/gpu=tts",
     ["/dev/dri/renderD129", "/dev/kfd"]),
    ("--device npu --unit 2nd --need 900GiB", "0.5.0", "tts-preflight/npu=2nd",
     ["/dev/accel/accel0"]),
])
def test_a_spec_has_the_backends_nodes_in_the_oldest_version(args, version, name, paths):
    spec = json.loads(generate(*args.split()).stdout)
    (device,) = spec["devices"]
    nodes = device["containerEdits"]["deviceNodes"]

    assert (spec["cdiVersion"], f"{spec['kind']}={device['name']}") == (version, name)
    assert [node["path"] for node in nodes] == paths and all(node["gid"] for node in nodes)


@pytest.mark.parametrize("args, status, words", [
    ("--device 3090", 2, "nvidia-ctk"), ("--device cpu", 2, "needs no CDI"),
    ("", 2, "choose one with --device"), ("--device 0000:77:00.0", 1, "no device matches")])
def test_refusals(args, status, words):
    result = generate(*args.split())
    assert (result.returncode, result.stdout) == (status, "") and words in result.stderr


def test_audit_follows_the_name(reference):
    reference.mkdir("/etc/cdi")
    reference.run("generate", "--print", "cdi", "--device", "igpu", "--output", "/etc/cdi/tts.json")
    report = reference.report("audit", "--engine", "qwentts", "--command",
                              "podman run --device tts-preflight/gpu=pci-0000-c5-00.0 qwentts")

    assert report["files"][0]["device"] == reference.igpu.id and report.rules("fail") == set()
