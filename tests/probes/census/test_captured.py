"""The census of a real host: an NVIDIA H100 with no render node, and no Podman."""

import json

import rigs
from hosts import SOURCE, Report, run
from hosts.results import validator

H100 = SOURCE / "tests/hosts/captured/h100.json"


def check(*args):
    return Report(run("check", "--json", "--census", H100, *args))


def test_it_meets_the_schema_and_is_redacted():
    census = json.loads(H100.read_text())

    validator("census").validate(census)
    assert census["redacted"]


def test_only_podman_is_missing():
    assert check().rules("fail", "warn", "unknown") == {"podman.version"}
    assert check("--no-container", "--strict").returncode == 0


def test_cuda_has_the_free_vram_and_vulkan_its_device_local_budget():
    report = check("--no-container", "--need", "80GiB")
    vulkan = check("--no-container", "--backend", "vulkan")

    assert report["plan"]["headroom_bytes"] == 85_017_493_504
    assert vulkan["plan"]["headroom_bytes"] == 85_000_323_072
    assert (report["plan"]["backend"], report.rules("fail")) == ("cuda", {"memory.fit"})


def test_vulkan_needs_no_render_node():
    assert check("--no-container", "--backend", "vulkan").returncode == 0


def test_generate_passes_it_through_cdi_and_says_that_the_uuid_is_made_up():
    result = run("generate", "--census", H100, "--print", "devices")

    assert result.stdout == "AddDevice=nvidia.com/gpu=GPU-00000000-0000-0000-0000-000000000001\n"
    assert "the census is redacted" in result.stderr
    assert "ARCHITECTURES=90" in run("generate", "--census", H100, "--print", "cmake").stdout


def test_promtool_accepts_its_metrics():
    metrics = run("census", "--census", H100, "--format", "prometheus").stdout
    result = rigs.run_in(rigs.path("prometheus"), ["promtool", "check", "metrics"], input=metrics)

    assert "tts_preflight_device_headroom_bytes" in metrics
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
