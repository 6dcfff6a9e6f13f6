import json

import pytest

from hosts import GiB, Host, MiB, reference_host, run

from hosts import machines

IGPU, DGPU, NPU = "0000:c5:00.0", "0000:01:00.0", "0000:c6:00.1"


@pytest.fixture
def diff(tmp_path):
    def compare(old, new, *args):
        for name, census in (("old", old), ("new", new)):
            (tmp_path / name).write_text(json.dumps(census))
        return run("diff", tmp_path / "old", tmp_path / "new", *args)
    return compare


@pytest.fixture
def changes(diff):
    def compare(old, new):
        result = diff(old, new, "--json")
        found = json.loads(result.stdout)["changes"]
        assert result.returncode == bool(found)
        assert all(change["meaning"] for change in found)
        return {(c["device"], c["what"]): (c["old"], c["new"], c["action"]) for c in found}
    return compare


def test_usage_load_and_time_are_no_change(reference, diff):
    reference.igpu.render.set(tags=["uaccess"])
    old = reference.census("--user", "tts")
    reference.memory(total=121 * GiB - 4096, available=90 * GiB, swap=64 * GiB)
    reference.load(45, cpu=80)
    reference.llm.exit()
    reference.igpu.write("mem_info_gtt_used", MiB)
    reference.igpu.write("gpu_busy_percent", 99)
    reference.igpu.gtt = (reference.igpu.gtt[0], MiB)
    reference.igpu.vulkan()
    reference.igpu.temperature(90)
    reference.igpu.render.set(acl=["user:tts:rw"])  # as after a local login
    reference.npu.context(machines.engine(reference))

    result = diff({**old, "time": 1}, reference.census("--user", "tts"))
    assert (result.returncode, result.stdout, result.stderr) == (0, "No change.\n", "")


UPDATES = {
    "kernel": (lambda h: h.write("/proc/sys/kernel/osrelease", "7.1.0\n"),
               {(None, "kernel"): ("7.0.0-38-generic", "7.1.0", "verify")}),
    "mesa": (lambda h: h.igpu.vulkan(driver_version="Mesa 26.1.6"),
             {(IGPU, "Vulkan driver"): ("Mesa 25.0.7 (radv)", "Mesa 26.1.6 (radv)", "verify")}),
    "no mesa": (lambda h: h.remove("/usr/share/vulkan/icd.d/radeon_icd.x86_64.json"),
                {(IGPU, "Vulkan driver"): ("Mesa 25.0.7 (radv)", None, "verify")}),
    "broken mesa": (lambda h: h.igpu.vulkan(fault="crash"),
                    {(None, "vulkan probe"): ("ok", "failed", "check")}),
    "firmware": (lambda h: h.npu.ioctl.update(firmware=[1, 2, 0, 1]),
                 {(NPU, "firmware"): ("1.1.2.65", "1.2.0.1", "verify")}),
    "ttm": (lambda h: h.write("/sys/module/ttm/parameters/pages_limit", 60 * GiB // 4096),
            {(None, "TTM limit"): ("114.0 GiB", "60.0 GiB", "check")}),
    "options": (lambda h: h.cmdline("amd_iommu=off"),
                {(None, "kernel options"): ("iommu=pt", "amd_iommu=off", "check")}),
    "mode": (lambda h: h.igpu.render.set(group="video", acl=["user:tts:rw"]),
             {(IGPU, "render node's permissions"):
              ("root:render 0660", "root:video 0660 user:1500:rw-", "check")}),
    "podman": (lambda h: h.podman("5.8.2", runtime="runc"),
               {(None, "Podman"): ("5.4.2", "5.8.2", "check"),
                (None, "Podman's runtime"): ("crun", "runc", "check")}),
    "linger": (lambda h: h.remove("/var/lib/systemd/linger/tts"),
               {(None, "lingering"): ("yes", "no", "check")}),
    "stale cdi": (lambda h: h.cdi(h.dgpu, driver_version="550.54"),
                  {(None, "CDI specs"): ("/etc/cdi/nvidia.yaml (0.5.0)",
                                         "/etc/cdi/nvidia.yaml (0.5.0, stale)", "check")}),
    "another card": (lambda h: h.dgpu.nvml.update(uuid="GPU-new"),
                     {(DGPU, "UUID"): ("GPU-00000000-1111-2222-3333-000000000000", "GPU-new",
                                       "regenerate")}),
}


@pytest.mark.parametrize("name", UPDATES)
def test_an_update_shows_as_just_what_it_changed(reference, changes, name):
    update, expected = UPDATES[name]
    old = reference.census("--user", "tts")
    update(reference)
    assert changes(old, reference.census("--user", "tts")) == expected


def test_swapped_nodes_need_nothing(tmp_path, changes):
    found = changes(reference_host(tmp_path).census(),
                    reference_host(tmp_path, ("amdgpu", "nvidia")).census())

    assert found[IGPU, "render node"] == ("/dev/dri/renderD129", "/dev/dri/renderD128", "none")
    assert {action for _, _, action in found.values()} == {"none"}


def census_of(directory, *builders):
    host = Host(directory)
    for build in builders:
        build(host)
    return host.census()


def test_the_same_card_at_a_new_address(tmp_path, diff):
    result = diff(census_of(tmp_path, Host.amdgpu),
                  census_of(tmp_path, lambda h: h.amdgpu("0000:c6:00.0")))

    assert result.returncode == 1
    assert result.stdout == ("0000:c6:00.0: address: 0000:c5:00.0 -> 0000:c6:00.0\n"
                             "    regenerate: the udev rule and the ExecStartPre= check name the"
                             " old address\n"
                             "\n1 change.\n")


def test_twin_cards_are_told_apart_by_uuid(tmp_path, changes):
    def twins(*buses):
        return census_of(tmp_path, *(lambda h, b=b: h.nvidia(f"0000:{b}:00.0") for b in buses))

    assert changes(twins("01", "02"), twins("02", "03")) == {
        ("0000:02:00.0", "address"): ("0000:01:00.0", "0000:02:00.0", "regenerate"),
        ("0000:03:00.0", "address"): ("0000:02:00.0", "0000:03:00.0", "regenerate")}


def test_devices_come_go_and_lose_their_driver(tmp_path, changes):
    found = changes(census_of(tmp_path, Host.amdgpu, Host.rknpu),
                    census_of(tmp_path, lambda h: h.pci(IGPU, "1002:1586"), Host.intel_gpu))

    assert {key: (bool(old), bool(new), action) for key, (old, new, action) in found.items()} == {
        (IGPU, "driver"): (True, False, "check"),
        ("fdab0000.npu", "device"): (True, False, "regenerate"),
        ("0000:00:02.0", "device"): (False, True, "none")}


def test_what_was_not_looked_at_is_no_change_but_is_named(reference, diff):
    old = reference.census("--user", "tts")
    skipping = reference.census("--skip", "vulkan", "--skip", "cdi", "--skip", "podman")
    for device in (reference.igpu, reference.dgpu, reference.npu):
        device.sleep()

    for new in (skipping, reference.census("--user", "tts")):
        result = diff(old, new)
        assert result.returncode == 0, result.stdout
        assert f"{IGPU}: Vulkan driver: not compared" in result.stdout


def test_bad_input(reference, diff):
    census = reference.census()
    for result, cause in ((run("diff", "one"), "two census files"),
                          (run("diff", "-", "-"), "standard input"),
                          (diff(census, reference.check()), "not a census"),
                          (diff(census, reference.census("--redact")), "redacted")):
        assert (result.returncode, result.stdout) == (2, "")
        assert cause in result.stderr
