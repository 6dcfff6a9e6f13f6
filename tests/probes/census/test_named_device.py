"""Tests that checking one device loads no other device's driver and opens no other device node."""

import pytest

OWN = {"igpu": {"vulkan radeon_icd.x86_64.json", "open /dev/dri/renderD129"},
       "dgpu": {"vulkan nvidia_icd.json", "nvml init"},
       "npu": {"open /dev/accel/accel0"}}
SOFTWARE = "vulkan lvp_icd.x86_64.json"


def touched(host, *args):
    host.vulkan_driver("lvp_icd.x86_64.json")
    host.check(*args, user="tts")
    return {line for prefix in ("vulkan", "nvml", "xrt", "open /dev/dri", "open /dev/accel",
                                "open /dev/nvidia", "open /dev/kfd") for line in host.log(prefix)}


@pytest.mark.parametrize("more", [[], ["--gate"]])
@pytest.mark.parametrize("device", OWN)
def test_only_its_own(reference, device, more):
    seen = touched(reference, "--device", device, *more)

    assert {line for line in seen if device != "npu" or not line.startswith("xrt")} == OWN[device]


def test_all_when_none_is_named(reference):
    assert touched(reference) >= {SOFTWARE}.union(*OWN.values())
