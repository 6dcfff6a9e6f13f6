"""Tests whether a unit gets the intended device. All hosts are constructed."""

import shlex

import pytest

import rigs
from hosts import reference_host

from hosts.written import KEEP, LINK, add_link, audit, save, troubles, unit

BY_PATH = "/dev/dri/by-path/pci-0000:c5:00.0-render"
AT_BOOT = ("[Install]", "WantedBy=default.target")


@pytest.mark.parametrize("args", [[], ["--device", "igpu"]])
def test_reference_unit_names_the_nvidia_card_and_the_right_line(reference, args):
    report = audit(reference, unit(KEEP, "AddDevice=/dev/dri/renderD128"), *args)
    finding = report.rule("unit.device")

    assert troubles(report) == {"unit.device": ("fail", 4)}
    for word in ("NVIDIA", "RTX 3090", "not AMD", "/dev/dri/renderD129"):
        assert word in finding["message"]
    assert finding["fix"]["line"] == "AddDevice=/dev/tts_gpu"
    assert finding["alternatives"][0]["line"] == "AddDevice=/dev/dri/renderD129"
    assert report["plan"]["device"] == "0000:c5:00.0"
    assert bool(report["files"][0]["inferred"]) == (not args)


def test_text_gives_the_place_and_says_what_was_inferred(reference):
    save(reference, "tts.container", unit(KEEP, "AddDevice=/dev/dri/renderD128"))
    result = reference.run("audit", "tts.container", user="tts")

    assert result.returncode == 1
    assert result.stdout.startswith("tts.container: assumed to run on AMD")
    assert "FAIL  device   tts.container:4: " in result.stdout
    assert "fix: write AddDevice=/dev/tts_gpu in place of" in result.stdout


def test_a_card_gets_its_address_only_if_its_name_is_not_enough(reference):
    def message():
        return audit(reference, unit(KEEP), "--device", "0000:01:00.0").rule(
            "unit.device")["message"]

    assert message().endswith("NVIDIA GeForce RTX 3090")
    reference.nvidia("0000:02:00.0")
    assert message().endswith("NVIDIA GeForce RTX 3090 at 0000:01:00.0")


def test_the_fix_mends_the_unit_and_udev_accepts_its_rule(reference):
    fix = audit(reference, unit(KEEP, "AddDevice=/dev/dri/renderD128")).rule("unit.device")["fix"]
    save(reference, "99-tts_gpu.rules", shlex.split(fix["commands"][0])[1] + "\n")
    report = audit(reference, unit(KEEP, fix["line"]))

    assert troubles(report) == {}
    assert "once 99-tts_gpu.rules is installed" in report.rule("unit.device")["message"]
    assert rigs.udevadm_verify(reference.directory / "99-tts_gpu.rules").returncode == 0


def test_the_same_line_only_warns_on_a_boot_with_the_other_order(tmp_path):
    host = reference_host(tmp_path, ("amdgpu", "nvidia"))

    assert troubles(audit(host, unit(KEEP, "AddDevice=/dev/dri/renderD128"))) == {
        "unit.numbered": ("warn", 4)}


@pytest.mark.parametrize("device, several, expected", [
    ("/dev/dri", True, {"unit.numbered": ("warn", 4)}),
    ("/dev/dri/", True, {"unit.numbered": ("warn", 4)}),
    ("/dev/dri/renderD128", True, {"unit.numbered": ("warn", 4)}),
    ("/dev/dri/renderD129", True, {"unit.device": ("fail", 4)}),
    (LINK, True, {}),
    ("/dev/dri", False, {}),
    ("/dev/dri/renderD128", False, {}),
])
def test_numbers_matter_only_among_several_gpus(host, device, several, expected):
    add_link(host.intel_gpu())
    if several:
        host.nvidia()
    host.podman()
    host.user("tts", groups=["render"])

    assert troubles(audit(host, unit(KEEP, f"AddDevice={device}"), "--device", "intel")) == expected


@pytest.mark.parametrize("lines, expected", [
    ([f"AddDevice={LINK}"], {}),
    ([f"AddDevice={LINK}:rw"], {}),
    ([f"PodmanArgs=--device {LINK}"], {}),
    ([f"Mount=type=bind,src={BY_PATH},dst=/dev/dri/renderD129"], {}),
    ([f"AddDevice={LINK}", "AddDevice=/dev/snd -/dev/kvm -/dev/accel/accel7"], {}),
    ([f"AddDevice={LINK}", "AddDevice=/dev/kvm"], {"unit.path": ("fail", 5)}),
    (["AddDevice=%t/%N.gpu", "[Service]", f"ExecStartPre=/bin/ln -sfn {BY_PATH} %t/%N.gpu"], {}),
    (["AddDevice=${GPU}", "[Service]", f"Environment=GPU={LINK}"], {}),
    (["AddDevice=${GPU}"], {"unit.path": ("unknown", 4)}),
    ([f"AddDevice={LINK}:/dev/dri/renderD128"], {"unit.rename": ("warn", 4)}),
    ([f"Volume={LINK}:{LINK}"], {"unit.rename": ("warn", 4)}),
    ([f"AddDevice={BY_PATH}"], {"unit.path": ("fail", 4)}),
    ([f'AddDevice="{BY_PATH}:/dev/dri/renderD129"'], {"unit.path": ("fail", 4)}),
    (["AddDevice=" + BY_PATH.replace(":", r"\:")], {"unit.path": ("fail", 4)}),
    ([f"AddDevice=-{BY_PATH}"], {"unit.path": ("fail", 4)}),
    (["AddDevice=/dev/dri/by-path"], {"unit.path": ("fail", 4)}),
    (["AddDevice=/dev/dri/renderD130"], {"unit.path": ("fail", 4)}),
    (["AddDevice=dev/dri/renderD129"], {"unit.path": ("fail", 4)}),
    ([f"AddDevice=-{LINK}"], {"unit.optional": ("warn", 4)}),
    (["AddDevice=-/dev/gpu_gone"], {"unit.optional": ("fail", 4)}),
    (["AddDevice=-%h/gpu"], {"unit.optional": ("fail", 4)}),
    (["AddDevice=/dev/dri/card1"], {"unit.device": ("fail", 4)}),
    (["AddDevice=nvidia.com/gpu=all"], {"unit.device": ("fail", 4)}),
    (["Volume=/dev/dri/renderD128:/dev/dri/renderD128"], {"unit.device": ("fail", 4)}),
    (["PodmanArgs=--init \\", "  --device=/dev/dri/renderD128"], {"unit.device": ("fail", 5)}),
    ([f"AddDevice={LINK}", "AddDevice="], {"unit.device": ("fail", None)}),
    ([f"AddDevice={LINK}", "AddDevice=nvidia.com/gpu=0"], {"unit.device": ("warn", 5)}),
    (["PodmanArgs=--privileged"], {"unit.numbered": ("warn", 4)}),
    (["Pod=speech.pod"], {"unit.device": ("unknown", 4)}),
])
def test_ways_to_pass_the_igpu(linked, lines, expected):
    save(linked, "speech.pod", "[Pod]\n")
    linked.mkdir("/dev/snd")

    assert troubles(audit(linked, unit(KEEP, *lines), "--device", "igpu")) == expected


def test_a_by_path_name_tells_which_device_is_meant(linked):
    assert audit(linked, unit(KEEP, f"AddDevice={BY_PATH}")).rule("unit.path")["fix"]["line"] == (
        f"AddDevice={LINK}")


def test_a_link_of_the_users_own_is_followed(reference):
    reference.link("/home/tts/gpu", BY_PATH)
    assert troubles(audit(reference, unit(KEEP, "AddDevice=%h/gpu"), "--device", "igpu")) == {}

    reference.link("/home/tts/gpu", "/dev/dri/renderD128")
    assert troubles(audit(reference, unit(KEEP, "AddDevice=%h/gpu"), "--device", "igpu")) == {
        "unit.device": ("fail", 4)}


@pytest.mark.parametrize("line, podman, expected", [
    ("AddDevice=nvidia.com/gpu=0", "5.4.2", {}),
    ("PodmanArgs=--gpus all", "5.4.2", {}),
    ("PodmanArgs=--gpus all", "4.9.3", {"unit.path": ("fail", 3)}),
    ("AddDevice=nvidia.com/gpu=1", "5.4.2", {"unit.path": ("fail", 3)}),
    ("AddDevice=-nvidia.com/gpu=0", "5.4.2", {"unit.optional": ("fail", 3)}),
    ("AddDevice=/dev/dri/renderD128", "5.4.2", {"unit.device": ("fail", 3)}),
    ("AddDevice=/dev/nvidia0 /dev/nvidiactl /dev/nvidia-uvm", "5.4.2",
     {"unit.device": ("warn", 3)}),
])
def test_ways_to_pass_the_nvidia_card(reference, line, podman, expected):
    reference.podman(podman)
    report = audit(reference, unit(line, "Environment=GGML_BACKEND=CUDA0"))

    assert troubles(report) == expected
    assert (report["plan"]["device"], report["plan"]["backend"]) == ("0000:01:00.0", "cuda")
    for rule in expected:
        assert report.rule(rule)["fix"]["line"].startswith("AddDevice=nvidia.com/gpu=")


def test_a_stale_cdi_spec_fails_at_the_line_that_uses_it(reference):
    reference.cdi(reference.dgpu, driver_version="550.54.14")

    assert troubles(audit(reference, unit("AddDevice=nvidia.com/gpu=all"))) == {
        "nvidia.cdi": ("fail", 3)}


def test_hip_needs_kfd_and_vulkan_does_not(linked):
    content = unit(KEEP, f"AddDevice={LINK}")
    finding = audit(linked, content, "--backend", "hip").rule("unit.device")

    assert (finding["status"], finding["fix"]["line"]) == ("fail", "AddDevice=/dev/kfd")
    assert troubles(audit(linked, content + "AddDevice=/dev/kfd\n", "--backend", "hip")) == {}
    assert troubles(audit(linked, content, "--backend", "vulkan")) == {}


@pytest.mark.parametrize("line, expected", [
    ("Environment=VK_LOADER_DRIVERS_SELECT=radeon_icd* GGML_BACKEND=Vulkan0", {}),
    ("Environment=VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.json", "fail"),
    ("Environment=VK_LOADER_DRIVERS_SELECT=nvidia_icd*", "fail"),
    ("Environment=GGML_VK_VISIBLE_DEVICES=0", "warn"),
    ("Exec=--device Vulkan1", "warn"),
    ("Environment=GGML_BACKEND=CPU", "warn"),
])
def test_the_engines_own_choice_agrees_with_the_unit(linked, line, expected):
    assert troubles(audit(linked, unit(KEEP, f"AddDevice={LINK}", line), "--device", "igpu")) == (
        expected and {"unit.environment": (expected, 5)})


@pytest.mark.parametrize("lines, expected", [
    (AT_BOOT, {"unit.wait": ("warn", 6)}),
    ((), {}),
    (("[Install]", "WantedBy=dev-gpu_tts.device"), {}),
    (("[Unit]", "BindsTo=dev-gpu_tts.device", "After=dev-gpu_tts.device", *AT_BOOT), {}),
    (("[Service]", f"ExecStartPre=/usr/bin/test -e {LINK}", *AT_BOOT), {}),
    (("[Unit]", "After=network-online.target", *AT_BOOT), {"unit.wait": ("warn", 8)}),
    (("[Service]", "Restart=always", "RestartSec=15", *AT_BOOT), {}),
    # With the default RestartSec=, systemd reaches its start limit within a second.
    (("[Service]", "Restart=always", *AT_BOOT), {"unit.wait": ("warn", 8)}),
])
def test_a_unit_that_starts_at_boot_waits(linked, lines, expected):
    assert troubles(audit(linked, unit(KEEP, f"AddDevice={LINK}", *lines))) == expected


def test_a_gate_says_what_is_meant(linked):
    def gated(address):
        return troubles(audit(linked, unit(
            KEEP, f"AddDevice={LINK}", "[Service]",
            f"ExecStartPre=/usr/bin/tts-preflight check --gate --device {address}")))

    assert gated("0000:c5:00.0") == {}
    assert gated("0000:01:00.0") == {"unit.device": ("fail", 4)}
    assert gated("0000:09:00.0") == {"unit.device": ("fail", 6)}


def test_another_programs_gate_is_not_ours(linked):
    assert troubles(audit(linked, unit(KEEP, f"AddDevice={LINK}", "[Service]",
                                       "ExecStartPre=/usr/bin/other --gate --device eth0"))) == {}


def test_an_npu_unit_on_a_host_with_none_is_told_so(host):
    add_link(host.amdgpu())
    host.podman()
    host.user("tts", groups=["render"])
    content = unit(KEEP, f"AddDevice={LINK}", "AddDevice=/dev/accel/accel0")
    finding = audit(host, content).rule("unit.path")

    assert "this host has no NPU" in finding["message"]
    assert "remove" not in finding["fix"]["summary"]
    host.xdna()
    assert audit(host, content).all("unit.path") == []


def test_another_job_gets_no_advice_about_speech(reference):
    save(reference, "media.container", unit("AddDevice=/dev/dri", *AT_BOOT, image="localhost/tv"))
    save(reference, "web.container", unit(image="localhost/web"))
    result = reference.run("audit", ".", user="tts")

    assert "access.node" in result.stdout and "web.container" not in result.stdout
    for word in ("engine", "speech", "generate", "Vulkan", "CPU"):
        assert word not in result.stdout
    assert troubles(audit(reference, unit())) == {"unit.device": ("warn", None)}
    assert troubles(audit(reference, unit(), "--backend", "cpu")) == {}


def test_an_npu_that_no_backend_knows_is_still_audited(host):
    host.intel_npu()
    host.podman()
    host.user("tts", groups=["render"])

    assert troubles(audit(host, unit(KEEP, "AddDevice=/dev/accel/accel0"), "--device", "npu")) == {}
    assert troubles(audit(host, unit("AddDevice=/dev/accel/accel0"))) == {
        "access.node": ("fail", 3)}


def test_a_device_that_does_not_exist_fails_and_lists_what_does(linked):
    report = audit(linked, unit(KEEP, f"AddDevice={LINK}"), "--device", "intel")

    assert troubles(report) == {"device.select": ("fail", None)}
    assert "0000:c5:00.0" in report.rule("device.select")["message"]


def test_a_saved_census_gives_the_same_answer_or_unknown(linked):
    save(linked, "census.json", linked.run("census", "--json", user="tts").stdout)
    linked.link("/home/tts/gpu", BY_PATH)

    for device in (LINK, "/dev/dri", "/dev/dri/renderD128", "/dev/gpu_gone", BY_PATH):
        content = unit(KEEP, f"AddDevice={device}")
        assert (troubles(audit(linked, content, "--census", "census.json", user="root"))
                == troubles(audit(linked, content)))
    assert troubles(audit(linked, unit(KEEP, "AddDevice=%h/gpu"), "--census", "census.json")) == {
        "unit.path": ("unknown", 4)}
