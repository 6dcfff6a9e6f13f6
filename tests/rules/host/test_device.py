"""Tests the device.*, vulkan.* and load.* rules."""

import json

import pytest

from hosts import GiB, MiB
from hosts.system import KERNEL


def check(host, *args):
    return host.check("--no-container", *args)


def test_no_accelerator_plans_for_the_cpu(host):
    host.lavapipe()
    report = check(host)

    assert (report.returncode, report["plan"]["backend"]) == (0, "cpu")
    assert "this host has no GPU or NPU" in report.rule("device.select")["message"]
    assert check(host, "--backend", "vulkan").rules("fail") == {"device.select"}


def test_no_match_lists_what_exists(reference):
    finding = check(reference, "--device", "intel").rule("device.select")

    assert finding["status"] == "fail"
    assert all(d.id in finding["message"] for d in (reference.igpu, reference.dgpu, reference.npu))


def test_wsl2_is_named(host):
    host.write("/proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n")
    host.write("/dev/dxg", "")

    assert "WSL2" in check(host, "--backend", "hip").rule("device.select")["message"]


@pytest.mark.parametrize("arrange, cause", [
    (lambda h: h.cmdline("nomodeset"), "nomodeset"),
    (lambda h: h.write("/etc/modprobe.d/no.conf", "blacklist nvidia\r\n"), "/etc/modprobe.d/no"),
    (lambda h: h.write(f"/lib/modules/{KERNEL}/modules.dep", "a/nouveau.ko:\n"), "DKMS"),
    (lambda h: None, "nvidia is not loaded"),
])
def test_a_card_with_no_driver_fails_with_its_cause(host, arrange, cause):
    card = host.pci("0000:01:00.0", "10de:2204")
    arrange(host)
    finding = check(host).rule("device.driver")

    assert (finding["status"], finding["device"]) == ("fail", card.id)
    assert cause in finding["message"] and finding["fix"]


def test_a_driverless_card_does_not_fail_a_plan_for_another(host):
    host.pci("0000:01:00.0", "10de:2204")
    host.amdgpu()

    assert check(host).status("device.driver") == "warn"
    assert check(host, "--device", "igpu").status("device.driver") is None


@pytest.mark.parametrize("build, args, why", [
    (lambda h: h.pci("0000:01:00.0", "10de:2204", "vfio-pci"), [], "bound to vfio-pci"),
    (lambda h: h.amdgpu(render=False), [], "no render device node"),
    (lambda h: h.amdgpu(kfd=False), ["--backend", "hip"], "no kfd device node"),
    (lambda h: h.rknpu(), ["--backend", "vulkan"], "not a device for Vulkan"),
    (lambda h: h.rocket(), ["--engine", "inflect"], "rocket driver cannot run RKNN"),
    (lambda h: h.intel_npu(), ["--engine", "generic"], "no backend for it"),
    (lambda h: h.hexagon(state="crashed"), ["--engine", "llama"], "the core is crashed"),
])
def test_a_named_device_that_cannot_serve(host, build, args, why):
    report = check(host, "--device", build(host).id, *args)

    assert report.rules("fail") == {"device.select"}
    assert why in report.rule("device.select")["message"]


def test_vulkan_needs_neither_kfd_nor_a_driver_on_the_host(host):
    host.amdgpu(kfd=False)
    host.podman()

    assert host.check().rules("fail", "warn", "unknown") == set()
    assert check(host).status("vulkan.device") == "unknown"


def test_an_unknown_vendor_has_unknown_headroom(host):
    host.pci("0000:04:00.0", "1ed5:0201", "mtgpu").add_drm("mtgpu")
    report = check(host)

    assert (report.returncode, report.status("memory.fit")) == (0, "unknown")


def test_a_missing_node(host):
    host.amdgpu().render.remove()

    assert check(host).rules("fail") == {"device.node"}


def test_a_sleeping_card_is_left_asleep_unless_named(host):
    host.amdgpu()
    card = host.nvidia().sleep()
    card.vulkan()

    assert "asleep, not probed" in check(host).rule("device.asleep")["message"]
    assert host.log("nvml") == host.log("vulkan") == []
    assert check(host, "--device", card.id)["plan"]["headroom_bytes"] == 23 * GiB


@pytest.mark.parametrize("visible, status", [(256 * MiB, "warn"), (24 * GiB, "pass")])
def test_resizable_bar(host, visible, status):
    host.amdgpu_discrete().write("mem_info_vis_vram_total", visible)

    assert check(host).status("device.resizable-bar") == status


@pytest.mark.parametrize("control, display, status", [
    ("auto", False, "warn"), ("on", False, "pass"), ("auto", True, "pass")])
def test_idle_suspend(host, control, display, status):
    card = host.amdgpu_discrete()
    card.write("power/control", control)
    card.monitor(display)

    assert check(host).status("device.idle-suspend") == status


def test_a_failed_probe_is_told(host):
    host.nvidia()
    assert check(host).status("device.probes") is None
    host.nvml(fault="crash")
    assert "nvml" in check(host).rule("device.probes")["message"]


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_broken_vulkan_driver_costs_one_finding(reference, fault):
    reference.vulkan_driver("broken_icd.json", fault)
    report = reference.check("--user", "tts", "--device", "igpu", "--timeout", "4")

    assert report.rules("fail", "warn", "unknown") == {"vulkan.driver"}
    assert "broken_icd.json" in report.rule("vulkan.driver")["message"]
    assert report.status("vulkan.device") == "pass"


def test_a_left_over_manifest_is_named_but_mesas_spares_are_not(host):
    host.nvidia().vulkan()
    host.vulkan_driver("radeon_icd.x86_64.json")
    host.vulkan_driver("amd_icd64.json", "crash")

    assert "amd_icd64.json is left over" in check(host).rule("vulkan.driver")["message"]


def test_vulkan_too_old_for_ggml(host):
    host.intel_gpu().vulkan(api=(1, 1))

    assert check(host).status("vulkan.device") == "warn"


@pytest.mark.parametrize("load, busy", [
    ({"average": 45}, True), ({"memory": 30}, True), ({"average": 1}, False)])
def test_load_warns_only_where_something_is_timed(host, load, busy):
    host.xdna()
    host.xrt()
    host.load(**load)
    finding = check(host).rule("load.pressure")

    assert (finding["status"], finding.get("advice", False)) == ("pass", busy)
    assert check(host, "--validate").status("load.pressure") == ("warn" if busy else "pass")


@pytest.mark.parametrize("celsius, hot", [(97, True), (60, False)])
def test_heat_warns_only_where_something_is_timed(host, celsius, hot):
    host.amdgpu().temperature(celsius)
    host.xdna()
    host.xrt()
    finding = check(host).rule("load.temperature")

    assert (finding["status"], finding.get("advice", False)) == ("pass", hot)
    assert check(host, "--validate").status("load.temperature") == ("warn" if hot else "pass")


def mig_gpu(host, *instances, **options):
    gpu = host.nvidia()
    gpu.mig(*instances, **options)
    return gpu


@pytest.mark.parametrize("build, why, instead", [
    (lambda h: h.amdgpu_discrete(arch="gfx90a"), "CDNA", "hip"),
    (lambda h: h.amdgpu_discrete(arch="gfx000", pci_id="1002:738c", kfd=False), "CDNA", "cpu"),
    (lambda h: h.virtio_gpu("11000"), "Venus", "cpu"),
    (lambda h: h.pci("0000:00:0f.0", "15ad:0405", "vmwgfx").add_drm("vmwgfx"), "VMware", "cpu"),
    (lambda h: mig_gpu(h, (10 * GiB, 0)), "+gfx", "cuda"),
    (mig_gpu, "has no instance", "cpu"),
])
def test_a_render_node_without_vulkan(host, build, why, instead):
    args = "--device", build(host).id, "--backend", "vulkan"
    finding = check(host, *args).rule("device.select")

    assert finding["status"] == "fail" and why in finding["message"]
    assert check(host)["plan"]["backend"] == instead
    assert check(host, "--gate", *args).returncode == 0


@pytest.mark.parametrize("build", [
    lambda h: h.virtio_gpu("11011"), lambda h: mig_gpu(h, (24 * GiB, 0), profile="1g.24gb+gfx"),
    lambda h: h.amdgpu_discrete(arch="gfx906"),
    lambda h: h.amdgpu_discrete(arch="gfx90a").vulkan()])
def test_a_like_device_that_has_vulkan(host, build):
    build(host)

    assert check(host, "--backend", "vulkan").status("device.select") == "pass"


def test_hip_is_not_warned_of_what_slows_only_vulkan(host):
    host.amdgpu_discrete().write("mem_info_vis_vram_total", 256 * MiB)

    assert check(host, "--backend", "vulkan").rules("warn") == {"device.resizable-bar",
                                                                "device.idle-suspend"}
    assert check(host, "--backend", "hip").rules("warn") == set()


def test_a_card_that_is_blacklisted_and_not_needed_is_only_advice(host):
    host.pci("0000:01:00.0", "10de:2204")
    host.amdgpu()
    host.cmdline("modprobe.blacklist=nvidia")

    assert check(host).rule("device.driver")["advice"]


def test_an_engine_that_prefers_the_cpu_does_not_miss_a_driver(host):
    host.pci("0000:01:00.0", "10de:2204")

    assert check(host, "--engine", "piper").rules("fail", "warn") == set()
    assert check(host, "--engine", "piper", "--device", "dgpu").status("device.driver") == "fail"


def test_a_left_over_manifest_warns_only_when_the_engine_would_load_it(host):
    host.intel_gpu().vulkan()
    host.vulkan_driver("nvidia_icd.json")
    host.podman()

    assert check(host).status("vulkan.driver") == "warn"
    assert host.check().rule("vulkan.driver")["advice"]


def cdi_all(host, *nodes):
    """Write the CDI spec that NVIDIA's toolkit generates when the GPU is not a PCI device."""
    host.write("/etc/cdi/nvidia.json", json.dumps({
        "cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [{
            "name": "all", "containerEdits": {"deviceNodes": [{"path": n.path} for n in nodes]}}]}))


@pytest.mark.parametrize("machine, headroom", [("jetson", 48 * GiB), ("wsl", 11 * GiB)])
def test_cuda_without_a_pci_device_goes_by_cdi(host, machine, headroom):
    made = getattr(host, machine)()
    host.podman()
    host.install()
    assert host.check().rules("fail") == {"nvidia.cdi"}

    cdi_all(host, *([made.node, made.nvmap] if machine == "jetson" else [made]))
    report = host.check()
    assert (report["plan"]["backend"], report["plan"]["headroom_bytes"]) == ("cuda", headroom)
    assert report.rules("fail", "warn") == set()
    assert "AddDevice=nvidia.com/gpu=all\n" in host.run("generate", "--print", "quadlet").stdout
