"""Tests environment variables that hide a GPU that is passed to the service."""

import pytest

from hosts import written

from .compose import KOKORO, NVIDIA, audit

RADEON = "devices: [/dev/kfd, /dev/dri/renderD129]"


def hides(host, *lines, image=KOKORO):
    return "unit.visibility" in audit(host, *lines, image=image).rules("fail")


@pytest.mark.parametrize("value, hidden", [
    ("-1", True), ("", True), ("1", True), ("1,0", True), ("${UNSET}", True), ("GPU-0000f", True),
    ("0", False), ("0,1", False), ("UUID", False), ("${UNSET:-0}", False)])
def test_cuda_visible_devices(nvidia, value, hidden):
    value = value.replace("UUID", nvidia.gpu.uuid[:12])

    assert hides(nvidia, NVIDIA, f"environment: ['CUDA_VISIBLE_DEVICES={value}']") == hidden


@pytest.mark.parametrize("value, hidden", [("utility", True), ("compute,utility", False),
                                           ("all", False)])
def test_driver_capabilities(nvidia, value, hidden):
    assert hides(nvidia, NVIDIA, f"environment: ['NVIDIA_DRIVER_CAPABILITIES={value}']") == hidden


@pytest.mark.parametrize("variables, hidden", [
    ("HIP_VISIBLE_DEVICES=1", True), ("ROCR_VISIBLE_DEVICES=-1", True),
    ("CUDA_VISIBLE_DEVICES=1", True), ("HIP_VISIBLE_DEVICES=0, CUDA_VISIBLE_DEVICES=1", False),
    ("ROCR_VISIBLE_DEVICES=0", False)])
def test_rocm(radeon, variables, hidden):
    assert hides(radeon, RADEON, f"environment: [{variables}]", image="x/tts:rocm") == hidden


@pytest.mark.parametrize("value, hidden", [("", True), ("1", False)])
def test_ggml_on_vulkan(radeon, value, hidden):
    assert hides(radeon, RADEON, f"environment: [GGML_VK_VISIBLE_DEVICES={value}]",
                 image="x/tts:vulkan") == hidden


@pytest.mark.parametrize("more, hidden", [("", True), ("-de CUDA_VISIBLE_DEVICES=0", False)])
def test_an_env_file_counts_unless_the_line_overrides_it(nvidia, more, hidden):
    written.save(nvidia, "gpu.env", "# CPU for now\r\nCUDA_VISIBLE_DEVICES=-1\r\n")
    report = nvidia.report("audit", "--command",
                           f"docker run --gpus all {more} --env-file gpu.env {KOKORO}")

    assert [finding["line"] for finding in report.all("unit.visibility")] == [2] * hidden
