"""Tests that the memory requirement covers peak use. docs/forecast.md has the measured peaks."""

import pytest

import models
from hosts import GiB, MiB
from hosts.written import audit

# The weights and the KV cache of models.qwentts(), and the profile's allowance.
BOUNDED = (1024 + 256 + 896 + 2304) * MiB
CUDA, UNBOUNDED = 600 * MiB, 1152 * MiB


@pytest.fixture
def given(tmp_path):
    return [word for model in models.qwentts(tmp_path) for word in ("--model", model)]


@pytest.mark.parametrize("args, need", [
    (["--backend", "vulkan"], BOUNDED + 512 * MiB),
    (["--backend", "cuda"], BOUNDED + CUDA),
    (["--engine", "qwentts-legacy"], BOUNDED + CUDA + UNBOUNDED),
    (["--exec", "--port 1"], BOUNDED + CUDA + UNBOUNDED),
    (["--exec", "--codec-chunk-dur 24"], BOUNDED + CUDA + UNBOUNDED),
    (["--exec", "--codec-chunk-dur 0"], BOUNDED + CUDA + UNBOUNDED),
    (["--exec", "--codec-chunk-dur 4.5"], BOUNDED + CUDA)])
def test_it_follows_the_backend_and_the_command_line(reference, given, args, need):
    assert reference.check("--device", "nvidia", *given, *args)["plan"]["need_bytes"] == need


def test_a_unit_without_the_bound_is_judged_by_its_real_peak(host, given):
    gpu = host.nvidia(vram=(24 * GiB, 24 * GiB - BOUNDED - CUDA - 64 * MiB))
    host.podman()
    host.cdi(gpu)
    host.install()
    host.user("tts")
    generated = host.run("generate", "--print", "quadlet", "--user", "tts", *given).stdout
    assert audit(host, generated).status("memory.fit") == "warn"

    finding = audit(host, generated.replace(" --codec-chunk-dur 8", "")).rule("memory.fit")
    assert finding["status"] == "fail" and "--codec-chunk-dur 8" in finding["fix"]["summary"]


@pytest.mark.parametrize("device, swap_free, available, status", [
    ("igpu", 10, 17, "warn"), ("igpu", 40, 17, "pass"), ("igpu", 10, 100, "pass"),
    ("nvidia", 10, 17, None)])
def test_swap_that_is_mostly_in_use(reference, device, swap_free, available, status):
    reference.memory(total=121 * GiB, available=available * GiB, swap=64 * GiB,
                     SwapFree=swap_free * GiB)
    report = reference.check("--device", device, "--user", "tts")
    audited = audit(reference, reference.run("generate", "--print", "quadlet", "--device", device,
                                             "--user", "tts").stdout)

    assert (report.status("memory.swap"), report.returncode) == (status, 0)
    assert audited.status("memory.swap") == status


def test_a_generated_unit_keeps_the_engine_out_of_swap(reference):
    reference.docker()

    def generated(*args):
        return reference.run("generate", "--engine", "piper", "--force", *args).stdout

    assert "\nMemorySwapMax=0\n" in generated("--print", "quadlet")
    assert "\nMemorySwapMax=0\n" in generated("--print", "service", "--runtime", "none",
                                              "--entrypoint", "/srv/piper")
    compose = generated("--print", "compose", "--runtime", "docker")
    assert "    mem_limit: 64t\n    memswap_limit: 64t\n" in compose

    (reference.directory / "compose.yaml").write_text(
        "services: {tts: {image: rhasspy/wyoming-piper, mem_limit: 2g}}")
    assert "64t" not in generated("--from", "compose.yaml", "--print", "compose")
