"""The constructed reference host: an RTX 3090, a Strix Halo iGPU and its NPU."""

import pytest

from hosts import GiB, MiB, reference_host


def in_gib(entry, key):
    return [round(heap[key] / GiB, 2) for heap in entry["heaps"]]


@pytest.mark.parametrize("order, node", [(("nvidia", "amdgpu"), "/dev/dri/renderD129"),
                                         (("amdgpu", "nvidia"), "/dev/dri/renderD128")])
def test_igpu_is_found_in_either_node_order(tmp_path, order, node):
    census = reference_host(tmp_path, order).census()
    igpu = census.device("0000:c5:00.0")

    assert census.troubles() == {}
    assert [(d["id"], d["kind"], d["driver"], d["arch"]) for d in census["devices"]] == [
        ("0000:01:00.0", "gpu", "nvidia", "sm_86"),
        ("0000:c5:00.0", "gpu", "amdgpu", "gfx1151"),
        ("0000:c6:00.1", "npu", "amdxdna", "npu5")]
    assert [n["path"] for n in igpu["nodes"] if n["type"] == "render"] == [node]
    assert igpu["integrated"] is True
    assert igpu["drm"]["name"] == "amdgpu"
    assert [igpu["memory"][f"{pool}_{figure}_bytes"] // MiB for pool in ("gtt", "vram")
            for figure in ("total", "used")] == [116733, 18523, 2048, 174]
    (radv,) = igpu["vulkan"]
    assert in_gib(radv, "size_bytes") == [38.67, 77.33]
    assert in_gib(radv, "budget_bytes") == [32.58, 65.16]
    assert [heap["device_local"] for heap in radv["heaps"]] == [False, True]
    assert census["host"]["memory"]["available_bytes"] == 17 * GiB


def test_text_names_every_device_and_the_tenant(reference):
    result = reference.run("census", user="tts")

    assert (result.returncode, result.stderr) == (0, "")
    for word in ("RTX 3090", "gfx1151", "renderD129", "npu5", "1.1.2.65", "llm.service", "5.4.2"):
        assert word in result.stdout
    assert "\033" not in result.stdout
