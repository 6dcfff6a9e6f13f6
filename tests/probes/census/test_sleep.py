"""A sleeping device is left asleep, unless it is named or --wake is given."""

import pytest

from hosts import GiB

WAKING_FILES = ("gpu_busy_percent", "power_dpm", "pp_dpm", "hwmon", "config", "current_link")


def touched(host):
    return {line for kind in ("open /dev/dri", "open /dev/accel", "open /dev/nvidia", "vulkan",
                              "nvml", "xrt open", "xdna") for line in host.log(kind)}


def information_read(host):
    return [line.split("/")[-2] for line in host.log("open /proc/driver/nvidia/gpus")]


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
    assert census.device(sleeping.dgpu)["nodes"][-3]["path"] == "/dev/nvidia0"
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


@pytest.mark.parametrize("version, read", [("580.178.04", False), ("590.44.01", True)])
def test_nvidias_information_file_is_read_only_where_it_wakes_nothing(host, version, read):
    awake = host.nvidia("0000:02:00.0", version=version)
    asleep = host.nvidia(version=version).sleep()
    device = host.census().device(asleep)

    assert set(information_read(host)) == ({awake.id, asleep.id} if read else {awake.id})
    assert device.get("uuid") == (asleep.uuid if read else None)
    assert "/dev/nvidia1" in [node["path"] for node in device["nodes"]]


@pytest.mark.parametrize("name", [lambda gpu: gpu.id, lambda gpu: gpu.uuid,
                                  lambda gpu: gpu.node.path])
def test_a_sleeping_nvidia_gpu_can_be_named_in_each_way(host, name):
    gpu = host.nvidia().sleep()
    host.nvidia("0000:02:00.0").sleep()

    assert host.check("--no-container", "--device", name(gpu))["plan"]["device"] == gpu.id
    assert information_read(host) == [gpu.id]


def test_several_sleeping_nvidia_gpus_are_not_guessed_apart(host):
    host.nvidia().sleep()
    host.nvidia("0000:02:00.0").sleep()
    report = host.check("--no-container")

    assert report.rules("fail") == set()
    assert "name it with --device" in report.rule("device.select")["message"]


@pytest.mark.parametrize("manifest", ["freedreno_icd.x86_64.json", "unheard_of_icd.json"])
def test_a_driver_that_may_open_any_node_waits_for_every_gpu(host, manifest):
    host.virtio_gpu("11011")
    host.xdna().sleep()
    card = host.amdgpu_discrete().sleep()
    host.vulkan_driver(manifest)
    host.vulkan_driver("lvp_icd.x86_64.json")
    host.census()
    assert host.log("vulkan") == ["vulkan lvp_icd.x86_64.json"]

    card.write("power/runtime_status", "active")
    host.census()
    assert f"vulkan {manifest}" in host.log("vulkan")


def test_freedreno_is_not_loaded_without_a_device_of_its_own(host):
    host.amdgpu()
    host.vulkan_driver("freedreno_icd.x86_64.json")

    assert host.census()["vulkan"]["drivers"][0]["status"] == "left-over"
    assert host.log("vulkan") == []
