"""Tests that Docker registers a GPU device request driver for at most one vendor."""

import json

import pytest

from .compose import NVIDIA, audit, reserve, troubles

AMD = reserve("driver: amd", "count: all", "capabilities: [gpu]")


def install(host, *parts):
    if "runtime" in parts:
        host.write("/usr/bin/amd-container-runtime", "", mode=0o755)
    if "nvidia" in parts:
        host.nvidia_toolkit()
    if "spec" in parts:
        nodes = [{"path": path} for path in ("/dev/kfd", "/dev/dri/renderD129")]
        host.write("/etc/cdi/amd.json", json.dumps({
            "cdiVersion": "0.5.0", "kind": "amd.com/gpu",
            "devices": [{"name": "all", "containerEdits": {"deviceNodes": nodes}}]}))


@pytest.mark.parametrize("version, parts, obstacle", [
    ("28.3.2", ["runtime"], None), ("29.3.0", ["spec"], None),
    ("28.2.0", ["runtime"], "needs Docker 28.3"), ("28.3.2", [], "AMD's container toolkit"),
    ("29.2.0", ["spec"], "Docker 29.3"), ("29.3.0", [], "CDI spec"),
    ("29.3.0", ["runtime", "spec", "nvidia"], "while NVIDIA's container toolkit is installed")])
def test_the_driver_amd(radeon, version, parts, obstacle):
    radeon.docker(version)
    install(radeon, *parts)
    report = audit(radeon, AMD, args=["--device", "amdgpu"])

    assert ("unit.path" in report.rules("fail")) == bool(obstacle) == bool(report.returncode)
    if obstacle:
        finding = report.rule("unit.path")
        assert obstacle in finding["message"] and "/dev/dri" in str(finding["fix"])


def test_a_request_without_a_driver_goes_to_amds_cdi_spec(radeon):
    radeon.docker("29.3.0")
    assert troubles(radeon, "gpus: all") == {"unit.path": ("fail", 4)}
    install(radeon, "spec")
    assert troubles(radeon, "gpus: all") == {}


@pytest.mark.parametrize("version, line, words", [
    ("29.2.0", "gpus: all", "could not select device driver"),
    ("29.3.0", "gpus: all", "failed to discover GPU vendor from CDI"),
    ("29.3.0", NVIDIA, "could not select device driver")])
def test_dockers_words_without_a_toolkit(nvidia, version, line, words):
    nvidia.docker(version)
    nvidia.remove("/usr/bin/nvidia-container-runtime-hook")
    assert words in audit(nvidia, line).rule("nvidia.toolkit")["message"]
