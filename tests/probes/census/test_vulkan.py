"""Tests the probing of Vulkan drivers, each of which runs in its own child process."""

import pytest

from hosts import GiB, PROGRAM


def statuses(census):
    return {d["manifest"].rsplit("/")[-1]: d["status"] for d in census["vulkan"]["drivers"]}


@pytest.mark.parametrize("fault, status, words", [("hang", "timeout", "no answer in 2 s"),
                                                  ("crash", "failed", "crashed"),
                                                  ("refuse", "failed", "does not load")])
def test_bad_driver_spares_the_others(reference, fault, status, words):
    reference.dgpu.vulkan(fault=fault)
    census = reference.census("--timeout", 2 if fault == "hang" else 60)

    assert statuses(census) == {"nvidia_icd.json": status, "radeon_icd.x86_64.json": "ok"}
    assert census.probe("vulkan")["status"] == status
    assert "nvidia_icd.json" in census.troubles()["vulkan"]
    assert words in census.troubles()["vulkan"]
    assert census.device(reference.dgpu)["vulkan"] == []
    assert len(census.device(reference.igpu)["vulkan"]) == 1


def test_what_a_driver_prints_reaches_nobody(host):
    gpu = host.amdgpu()
    gpu.vulkan(fault="chatter")
    census = host.census()

    assert census.device(gpu)["vulkan"][0]["driver"] == "radv"
    assert "banner" not in census.stderr


@pytest.mark.parametrize("join", [{"drm": False}, {"pci": False}])
def test_twins_are_joined_by_address_or_node_and_not_by_order(host, join):
    first, second = (host.amdgpu_discrete(f"0000:0{n}:00.0", vram=(n * GiB, 0)) for n in (4, 8))
    second.vulkan(**join)
    first.vulkan(**join)

    assert [d["vulkan"][0]["heaps"][0]["size_bytes"] for d in host.census()["devices"]] == [
        4 * GiB, 8 * GiB]


def test_device_that_cannot_be_joined_is_not_guessed(host):
    gpu = host.amdgpu()
    gpu.vulkan(pci=False, drm=False)
    census = host.census()

    assert census.device(gpu)["vulkan"] == []
    assert len(census["vulkan"]["unmatched"]) == 1


def test_missing_budget_is_null(host):
    gpu = host.amdgpu()
    gpu.vulkan(budget=False, api=(1, 2), max_allocation=2 * GiB)
    (entry,) = host.census().device(gpu)["vulkan"]

    assert [heap["budget_bytes"] for heap in entry["heaps"]] == [None, None]
    assert (entry["api_version"], entry["max_allocation_bytes"]) == ("1.2.0", 2 * GiB)


def test_two_drivers_for_one_gpu(host):
    gpu = host.amdgpu()
    gpu.vulkan()
    gpu.vulkan(manifest="amd_icd64.json", driver="AMD open-source driver")

    assert {e["driver"] for e in host.census().device(gpu)["vulkan"]} == {
        "radv", "AMD open-source driver"}


def test_lavapipe_is_listed_apart(host):
    host.lavapipe()
    census = host.census("--timeout", 60)
    (software,) = census["vulkan"]["software"]

    assert census["devices"] == []
    assert (software["type"], software["driver"]) == ("cpu", "llvmpipe")
    assert software["heaps"][0]["size_bytes"] > 0


def test_only_drivers_that_could_serve_are_loaded(host):
    host.intel_gpu().vulkan()
    for manifest in ("amd_icd64.json", "intel_icd.i686.json"):
        host.vulkan_driver(manifest, fault="crash")
    host.vulkan_driver("novel.json", directory="/etc/vulkan/icd.d")
    census = host.census()

    assert statuses(census) == {"novel.json": "ok", "amd_icd64.json": "left-over",
                                "intel_icd.i686.json": "skipped", "intel_icd.x86_64.json": "ok"}
    assert sorted(host.log("vulkan")) == ["vulkan intel_icd.x86_64.json", "vulkan novel.json"]
    assert census.troubles() == {}


@pytest.mark.parametrize("variable", ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"])
def test_chosen_manifests_replace_the_search(reference, variable):
    census = reference.census(env={variable: "/usr/share/vulkan/icd.d/nvidia_icd.json"})

    assert statuses(census) == {"nvidia_icd.json": "ok"}


@pytest.mark.parametrize("content", ["", "{", '{"file_format_version": "1.0.0", "ICD": '
                                     '{"library_path": "gone.so", "api_version": "1.3.0"}}'])
def test_broken_manifest_is_named(host, content):
    host.write("/usr/share/vulkan/icd.d/novel.json", content)

    assert "novel.json" in host.census().troubles()["vulkan"]


def test_no_driver_and_no_loader_are_no_fault(host):
    gpu = host.amdgpu()
    assert host.census().probe("vulkan")["reason"] == "no Vulkan driver is installed"

    gpu.vulkan()
    host.remove_library("libvulkan.so.1")
    assert host.census().probe("vulkan") == {"name": "vulkan", "status": "skipped",
                                             "reason": "no Vulkan loader is installed"}


def test_helper_is_found_in_libexec_or_missed_aloud(host):
    gpu = host.amdgpu()
    gpu.vulkan()
    program = host.write("/opt/bin/tts-preflight", PROGRAM.read_bytes(), mode=0o755)
    assert "tts-preflight-vulkan" in host.census(program=program).troubles()["vulkan"]

    host.write("/opt/libexec/tts-preflight/tts-preflight-vulkan",
               PROGRAM.with_name("tts-preflight-vulkan").read_bytes(), mode=0o755)
    assert host.census(program=program).device(gpu)["vulkan"]


def test_skipped_probes_run_nothing(reference):
    census = reference.census("--skip", "vulkan", "--skip", "podman")

    assert [census.probe(name)["status"] for name in ("vulkan", "podman")] == ["skipped"] * 2
    assert reference.log("vulkan") + reference.log("podman") == []
    assert "the probes are" in reference.run("census", "--skip", "vulcan").stderr
