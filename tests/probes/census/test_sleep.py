"""A sleeping device is left asleep, unless it is named or --wake is given."""

import pytest

from hosts import GiB

WAKING_FILES = ("gpu_busy_percent", "power_dpm", "pp_dpm", "hwmon", "config", "current_link")


def touched(host):
    return {line for kind in ("open /dev/dri", "open /dev/accel", "open /dev/nvidia", "vulkan",
                              "nvml", "xrt open", "xdna") for line in host.log(kind)}


@pytest.fixture
def sleeping(reference):
    reference.igpu.temperature(40)
    for device in (reference.dgpu, reference.igpu, reference.npu):
        device.sleep()
    return reference


def test_sleepers_are_reported_from_sysfs_alone(sleeping):
    census = sleeping.census()

    assert touched(sleeping) == set()
    assert [line for line in sleeping.log("open /sys/devices/pci")
            if any(name in line for name in WAKING_FILES)] == []
    assert census.troubles() == {}
    assert {d["power_state"] for d in census["devices"]} == {"suspended"}
    assert census.device(sleeping.igpu)["memory"]["vram_total_bytes"] == 2 * GiB
    assert census.device(sleeping.dgpu)["name"] == "NVIDIA GeForce RTX 3090"
    assert census.device(sleeping.npu)["npu"]["firmware"] == "1.1.2.65"
    assert census["xrt"]["opens_device"] is None
    assert sleeping.run("census").stdout.count("asleep, not probed") == 3


def test_only_the_named_device_is_woken(sleeping):
    sleeping.census("--device", "igpu")

    assert touched(sleeping) == {"open /dev/dri/renderD129", "vulkan radeon_icd.x86_64.json"}


def test_wake_probes_them_all(sleeping):
    census = sleeping.census("--wake")

    assert census.device(sleeping.igpu)["vulkan"]
    assert census.device(sleeping.dgpu)["arch"] == "sm_86"
    assert census.device(sleeping.npu)["npu"]["columns"] == 8


def test_driver_that_also_serves_a_sleeper_is_skipped(host):
    host.amdgpu().vulkan()
    host.amdgpu_discrete().sleep().vulkan()
    (driver,) = host.census("--device", "igpu")["vulkan"]["drivers"]

    assert (driver["status"], driver["reason"]) == ("skipped", "0000:03:00.0 is asleep, not probed")
    assert touched(host) == {"open /dev/dri/renderD128"}


def test_one_sleeping_nvidia_gpu_keeps_nvml_unstarted(host):
    host.nvidia()
    host.nvidia("0000:02:00.0").sleep()

    assert "0000:02:00.0 is asleep" in host.census().probe("nvml")["reason"]
    assert touched(host) == set()


def test_fdinfo_of_a_sleeping_xe_gpu_is_not_read(host):
    gpu = host.intel_gpu("0000:03:00.0", "xe").sleep()
    host.process("game", pid=77).open(gpu, vram=GiB)
    (tenant,) = host.census().device(gpu)["tenants"]

    assert (tenant["pid"], tenant["vram_bytes"]) == (77, None)
    assert host.log("open /proc/77/fdinfo") == []
