"""Tests that the census finds the devices on each bus and reads their sysfs attributes."""

import errno

import pytest

from hosts import PLAIN_PROGRAM, GiB, MiB


def paths(device):
    return {node["type"]: node["path"] for node in device["nodes"]}


def test_host_with_no_accelerator(host):
    host.pci("0000:00:1f.3", "8086:7e28", "snd_hda_intel", pci_class=0x040300)

    assert host.census()["devices"] == []
    assert host.census().troubles() == {}
    assert "No GPU or NPU" in host.run("census").stdout


def test_card_with_no_driver_is_named_and_its_module_looked_for(host):
    card = host.pci("0000:01:00.0", "10de:1b80")
    host.write("/lib/modules/7.0.0-38-generic/modules.dep", "kernel/gpu/nouveau.ko.zst:\n")
    device = host.census().device(card)

    assert (device["driver"], device["vendor"], device["nodes"]) == (None, "nvidia", [])
    assert "GTX 1080" in device["name"]
    assert [(m["name"], m["installed"]) for m in device["modules"]] == [("nvidia", False),
                                                                        ("nouveau", True)]


def test_card_that_the_pci_database_lacks(host):
    card = host.pci("0000:01:00.0", "fffe:fffd")

    assert host.census().device(card)["name"] == "GPU fffe:fffd"
    host.remove("/usr/share/misc/pci.ids")
    assert "fffe:fffd" in host.run("census").stdout


def test_damaged_pci_database_costs_only_the_names(host):
    host.pci("0000:01:00.0", "10de:2204")
    host.pci("0000:02:00.0", "10de:1b80")
    host.write("/usr/share/misc/pci.ids", "nonsense\n")
    census = host.census(program=PLAIN_PROGRAM)  # libpci leaks the open file

    assert [device["name"] for device in census["devices"]] == ["NVIDIA GPU 10de:2204",
                                                                "NVIDIA GPU 10de:1b80"]
    assert census.stderr.count("the PCI database") == 1


def test_card_given_to_vfio_is_listed_and_loads_no_driver(host):
    card = host.pci("0000:01:00.0", "10de:2204", "vfio-pci")
    host.nvml()
    host.vulkan_driver("nvidia_icd.json")
    device = host.census().device(card)

    assert (device["kind"], device["driver"], device["nodes"]) == ("gpu", "vfio-pci", [])
    assert host.log("nvml") + host.log("vulkan") == []


def test_card_with_no_render_node(host):
    gpu = host.amdgpu(render=False)
    device = host.census().device(gpu)

    assert paths(device) == {"card": "/dev/dri/card0"}
    assert device["arch"] == "gfx1151"


def test_node_that_is_in_sysfs_only(host):
    gpu = host.amdgpu()
    gpu.render.remove()
    node = host.census().device(gpu)["nodes"][0]

    assert (node["path"], node["present"], node.get("mode")) == (gpu.render.path, False, None)


def test_node_permissions_links_and_tags(host):
    host.user("tts")
    gpu = host.amdgpu()
    gpu.render.set(mode=0o600, group=4242, acl=["user:tts:rw", "mask::r"], tags=["uaccess"],
                   links=["/dev/tts_gpu"])
    node = host.census().device(gpu)["nodes"][0]

    assert (node["owner"], node["group"], node["gid"]) == ("root", None, 4242)
    assert {"type": "user", "id": host.uid("tts"), "permissions": "r--"} in node["acl"]
    assert (node["uaccess"], node["links"]) == (True, ["/dev/tts_gpu"])


def test_platform_gpu_counts_and_vgem_does_not(host):
    host.platform("vgem").add_drm("vgem")
    host.platform("display-subsystem", "rockchip-drm").add_drm("rockchip", render=False)
    host.platform("fb000000.gpu", "panthor").add_drm("panthor")

    assert [(d["id"], d["vendor"], d["integrated"]) for d in host.census()["devices"]] == [
        ("fb000000.gpu", "arm", True)]


@pytest.mark.parametrize("enabled", [True, False])
def test_display_is_seen_without_asking_the_connector(host, enabled):
    gpu = host.amdgpu_discrete()
    gpu.monitor(enabled)

    assert host.census().device(gpu)["display"] is enabled
    assert not [line for line in host.log("open /sys") if line.endswith("/status")]


@pytest.mark.parametrize("selector", ["c5:00.0", "0000:C5:00.0", "/dev/dri/renderD129", "amdgpu",
                                      "igpu", "gfx1151", "renderD129",
                                      "/dev/dri/by-path/pci-0000:c5:00.0-render"])
def test_selector_names_the_device_that_may_be_woken(reference, selector):
    reference.igpu.sleep()

    assert reference.census("--device", selector).device(reference.igpu)["vulkan"]


@pytest.mark.parametrize("selector", ["amd", "0000:99:00.0"])
def test_selector_must_name_one_device(reference, selector):
    result = reference.run("census", "--device", selector)

    assert (result.returncode, result.stdout) == (2, "")
    assert "0000:c5:00.0" in result.stderr and "0000:c6:00.1" in result.stderr


@pytest.mark.parametrize("kfd", [True, False])
@pytest.mark.parametrize("arch, integrated", [("gfx1151", True), ("gfx1103", True),
                                              ("gfx1100", False), ("gfx90a", False)])
def test_gfx_target_comes_from_kfd_or_the_core_version(host, arch, integrated, kfd):
    gpu = host.amdgpu(arch=arch, integrated=integrated, kfd=kfd)
    device = host.census().device(gpu)

    assert (device["arch"], device["integrated"]) == (arch, integrated)


def test_each_amd_gpu_gets_its_own_gfx_target(host):
    host.amdgpu(), host.amdgpu_discrete()

    assert [d["arch"] for d in host.census()["devices"]] == ["gfx1100", "gfx1151"]


def test_amdttm_outranks_ttm(host):
    host.amdgpu(ttm_limit=8 * GiB)
    assert host.census()["host"]["ttm"]["limit_bytes"] == 8 * GiB

    host.write("/sys/module/amdttm/parameters/pages_limit", "25165824\n")
    census = host.census()
    assert census["host"]["ttm"]["module"] == "amdttm"
    assert census["host"]["ttm"]["limit_bytes"] == 25165824 * census["host"]["page_size_bytes"]


@pytest.mark.parametrize("levels, megahertz", [("0: 400Mhz \n1: 1050Mhz *\n2: 1960Mhz ", 1050),
                                               ("S: 19Mhz *\n0: 400Mhz ", 19),
                                               ("0: 400Mhz \n1: 1050Mhz ", None), ("", None)])
def test_fclk_is_the_starred_level(host, levels, megahertz):
    gpu = host.amdgpu()
    gpu.write("pp_dpm_fclk", levels)

    assert host.census().device(gpu)["fclk_mhz"] == megahertz


@pytest.mark.parametrize("driver, pci_id", [("amdgpu", "1002:7480"), ("nvidia", "10de:2704")])
def test_missing_files_are_null_and_no_fault(host, driver, pci_id):
    gpu = host.pci("0000:03:00.0", pci_id, driver).add_drm(driver)
    for name in ("power", "revision", "class", "vendor", "device"):
        gpu.remove(name)
    census = host.census()
    device = census.device(gpu)

    assert census.troubles() == {}
    assert set(device["memory"].values()) == {None}
    assert (device["arch"], device["power_state"], device["revision"]) == (None, None, None)


def test_old_amd_gpu_is_not_guessed_to_be_an_apu(host):
    gpu = host.amdgpu(arch="gfx900", kfd=False, vram=(8 * GiB, 16 * MiB))
    device = host.census().device(gpu)

    assert (device["arch"], device["integrated"]) == (None, None)


@pytest.mark.parametrize("error, trouble", [(errno.EBUSY, False), (errno.EPERM, False),
                                            (errno.EIO, True), (errno.EACCES, True)])
def test_failed_read_is_null(host, error, trouble):
    gpu = host.amdgpu()
    host.fail_open(f"{gpu.syspath}/mem_info_gtt_used", error)
    census = host.census()

    assert census.device(gpu)["memory"]["gtt_used_bytes"] is None
    assert ("mem_info_gtt_used" in census.troubles().get("amdgpu", "")) == trouble


def test_temperature_is_the_first_sensor_that_there_is(host):
    amd, arc = host.amdgpu(), host.intel_gpu("0000:09:00.0", "xe", "8086:e20b")
    amd.temperature(53)
    amd.remove("power")  # a kernel without runtime power management
    for name, value in (("temp2_input", 54000), ("temp2_crit", 100000), ("temp10_input", 70000)):
        arc.write(f"hwmon/hwmon2/{name}", value)
    census = host.census()

    assert census.device(amd)["celsius"] == 53
    assert (census.device(arc)["celsius"], census.device(arc)["limit_celsius"]) == (54, 100)
    assert census.device(arc)["integrated"] is False


def test_a_device_that_no_database_names_is_named_by_its_ids(host):
    host.amdgpu(pci_id="1002:fff0")
    host.pci("0000:d0:00.0", "f00d:0001")
    host.platform("fb000000.gpu", "panthor").add_drm("panthor")

    assert [device["name"] for device in host.census()["devices"]] == [
        "AMD GPU 1002:fff0", "GPU f00d:0001", "panthor GPU"]
