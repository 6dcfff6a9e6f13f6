"""Tests device.compute on lavapipe, with a Vulkan layer that injects one fault at a time."""

import json
import subprocess

import pytest

from hosts import BUILD, GiB, Report, run

FEATURES = {"large-buffer": ("device memory", "GGML_VK_PREFER_HOST_MEMORY=1"),
            "matvec-f32": ("32-bit floats", "the only ggml setting"),
            "storage-f16": ("storageBuffer16BitAccess", "the only ggml setting"),
            "shared-memory": ("shared memory", "the only ggml setting"),
            "subgroup": ("subgroupAdd", "the only ggml setting"),
            "gather": ("gathers", "the only ggml setting"),
            "matvec-f16": ("shaderFloat16", "GGML_VK_DISABLE_F16=1"),
            "dot-int8": ("8-bit dot products", "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1")}
BARE = ("--runtime", "none", "--entrypoint", "/srv/tts-server", "--rootful", "--need", "1MiB")


@pytest.fixture
def gpu(host):
    gpu = host.amdgpu()
    host.lavapipe_as(gpu)
    host.script("/srv/tts-server", "")
    host.memory(available=GiB // 4)  # This keeps the measurement of the speed short.
    return gpu


def probe(host, gpu, fault, *args):
    return host.check(*BARE, "--device", gpu.id, "--probe-image", "--timeout", 100, *args,
                      env={"FAULT": fault})


def census(host, gpu, fault):
    return json.dumps(host.census("--measure", "--device", gpu.id, "--timeout", 100,
                                  env={"FAULT": fault}))


def test_lavapipe_passes_every_time():
    output = subprocess.check_output(
        [BUILD / "tts-preflight-vulkan", *["compute", "cpu", str(32 << 20)] * 20], text=True)
    kernels = [answer["kernels"] for answer in map(json.loads, filter(None, output.splitlines()))
               if "kernels" in answer]

    assert [name for kernel in kernels for name in kernel] == list(FEATURES) * 20
    assert {result["wrong_runs"] for kernel in kernels for result in kernel.values()} == {0}


@pytest.mark.parametrize("kernel", FEATURES)
def test_each_kind_of_wrong_result_is_caught_and_named(host, gpu, kernel):
    report = probe(host, gpu, kernel)
    finding = report.rule("device.compute")
    feature, setting = FEATURES[kernel]

    assert (finding["status"], finding["evidence"]["kernel"]) == ("fail", kernel)
    assert feature in finding["message"] and "llvmpipe Mesa" in finding["message"]
    assert setting in json.dumps([finding["fix"], finding.get("alternatives")])
    assert "vary" not in finding["message"] and report.returncode == 1


@pytest.mark.parametrize("fault, said", [
    ("sometimes:gather", "in 1 of 4 runs, and they vary from run to run"),
    ("crash:subgroup", "crashes at subgroup reductions (subgroupAdd) (Aborted)"),
    ("lost:matvec-f32", "vkWaitForFences failed (VkResult -4)")])
def test_results_that_vary_and_drivers_that_break(host, gpu, fault, said):
    finding = probe(host, gpu, fault).rule("device.compute")

    assert finding["status"] == "fail" and said in finding["message"]


def test_a_driver_that_hangs_is_never_a_pass(host, gpu):
    report = probe(host, gpu, "hang:matvec-f32", "--timeout", 3)

    assert report.status("image.probe") == "unknown"
    assert report.status("device.compute") in ("unknown", None)


def test_the_setting_that_the_fix_names_settles_it(host, gpu):
    report = probe(host, gpu, "dot-int8", "--env", "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1")
    other = probe(host, gpu, "dot-int8", "--env", "GGML_VK_DISABLE_F16=1")

    assert (report.status("device.compute"), other.status("device.compute")) == ("pass", "fail")


def test_a_measured_census_carries_the_result(host, gpu):
    def judge(document, *args):
        return Report(run("--json", "--census", "-", "--device", gpu.id, *args, input=document))

    healthy, faulty = census(host, gpu, ""), census(host, gpu, "gather")

    assert "8 kinds of kernel" in judge(healthy, *BARE).rule("device.compute")["message"]
    assert judge(faulty, *BARE).status("device.compute") == "fail"
    assert "WRONG RESULTS from gather" in run("census", "--census", "-", input=faulty).stdout

    # An image has its own Mesa, so the host's driver proves nothing about it either way.
    in_image = judge(faulty, "--runtime", "podman", "--need", "1MiB")
    assert in_image.status("device.compute") == "warn" and in_image.answers()["code"] == "open"


def test_a_full_device_is_left_alone(host, gpu):
    host.memory(available=GiB // 16)
    finding = probe(host, gpu, "").rule("device.compute")

    assert finding["status"] == "unknown" and "too little free memory" in finding["message"]
