"""Tests the npu.* rules, and the lock that NPU jobs share."""

import errno
import resource
import fcntl
import os

import pytest

from hosts import MiB


def check(host, *args, **options):
    return host.check("--engine", "generic", "--device", "npu", *args, **options)


@pytest.fixture
def npu(host):
    host.podman()
    host.xrt()
    return host.xdna()


def test_healthy(host, npu):
    host.cmdline("iommu=pt")
    report = check(host)

    assert report.rules("fail", "warn", "unknown") == set()
    assert report.rules("pass") >= {"npu.driver", "npu.open", "npu.firmware", "npu.module",
                                    "npu.contexts", "npu.runtime"}


def old_driver_with_new_firmware(host):
    host.write("/proc/sys/kernel/osrelease", "6.17.0-8-generic\n")
    host.write("/lib/firmware/amdnpu/17f0_11/npu.sbin.1.1.2.64", "")
    host.link("/lib/firmware/amdnpu/17f0_11/npu.sbin", "npu.sbin.1.1.2.64")


@pytest.mark.parametrize("arrange, said", [
    (lambda h: h.cmdline("amd_iommu=off"), "IOMMU, which is turned off"),
    (lambda h: h.write("/proc/sys/kernel/osrelease", "6.8.0\n"), "older than amdxdna"),
    (lambda h: h.cmdline("modprobe.blacklist=amdxdna"), "blacklisted"),
    (old_driver_with_new_firmware, "too old for firmware 1.1.2.64"),
    (lambda h: None, "firmware is not in"),
])
def test_no_driver_has_a_cause_and_fails_only_a_plan_for_the_npu(host, arrange, said):
    host.podman()
    host.amdgpu()
    host.pci("0000:c6:00.1", "1022:17f0", pci_class=0x118000, revision=0x11)
    arrange(host)
    report = check(host)

    assert report.rules("fail") == {"npu.driver"}
    assert said in report.rule("npu.driver")["message"]
    assert host.check("--engine", "generic").returncode == 0


@pytest.mark.parametrize("error, status, said", [
    (errno.EOPNOTSUPP, "fail", "SVA"), (errno.ENODEV, "fail", "IOMMU"),
    (errno.EACCES, "unknown", "permission")])
def test_errors_of_open_are_told_apart(host, npu, error, status, said):
    host.fail_open(npu.node.path, error)
    finding = check(host).rule("npu.open")

    assert finding["status"] == status and said in finding["message"]


def test_a_node_that_opens_outranks_the_command_line(host, npu):
    host.cmdline("amd_iommu=off")

    assert check(host).returncode == 0


def test_old_firmware(host, tmp_path):
    host.xdna(firmware="1.0.0.63")
    (tmp_path / "new.json").write_text(
        '{"schema_version": 1, "name": "new", "summary": "s", "extends": "generic",'
        ' "backends": [{"name": "xdna", "min_firmware": "1.1"}]}')
    finding = check(host, "--engine", "new.json").rule("npu.firmware")

    assert check(host).rule("npu.firmware")["advice"]
    assert finding["status"] == "fail" and "never overwrite npu.sbin" in finding["fix"]["summary"]


@pytest.mark.parametrize("kernel, advice", [("7.0.0", True), ("6.14.0", False)])
def test_out_of_tree_driver(host, kernel, advice):
    host.xdna(vendor=True)
    host.write("/proc/sys/kernel/osrelease", f"{kernel}\n")
    finding = check(host).rule("npu.module")

    assert (finding["status"], finding.get("advice", False)) == ("pass", advice)


def test_no_context_left(host, npu):
    hog = host.process("hog", unit="hog.service")
    for _ in range(16):
        npu.context(hog)

    assert "hog.service" in check(host).rule("npu.contexts")["message"]


@pytest.mark.parametrize("limit, status", [(8 * MiB, "fail"), ("unlimited", "pass")])
def test_memlock_is_the_managers(host, npu, limit, status):
    host.user("tts", groups=["render"], memlock=limit)
    finding = check(host, "--user", "tts").rule("npu.memlock")

    assert finding["status"] == status
    assert status == "pass" or "user@1500.service.d" in finding["fix"]["commands"][0]


@pytest.mark.parametrize("xrt, said", [({"plugin": False}, "no xdna plugin"),
                                       ({"errno": errno.ENODEV}, "does not open the NPU")])
def test_runtime(host, npu, xrt, said):
    host.xrt(**xrt)
    finding = check(host).rule("npu.runtime")

    assert finding["status"] == "fail" and said in finding["message"]
    assert "do not install the vendor's package" in finding["fix"]["summary"]


@pytest.mark.parametrize("run, status", [
    ({}, "pass"),
    ({"tests": {"gemm": ("FAILED", {"Error": "Command timed out"})}, "status": 1}, "fail"),
    ({"tests": {}}, "unknown"),
    ({"tests": {"gemm": ("FAILED", {"Error": "No archive provided, skipping test"})},
      "status": 1}, "unknown"),
])
def test_validate(host, npu, run, status):
    host.xrt_smi(**run)

    assert check(host).status("npu.validate") is None
    assert check(host, "--validate").status("npu.validate") == status


def test_validate_waits_for_whoever_uses_the_npu(host, npu):
    npu.context(host.process("busy"))

    assert check(host, "--validate").status("npu.validate") == "unknown"
    assert host.log("xrt-smi") == []
    assert check(host, "--validate", "--force").status("npu.validate") == "pass"


def test_a_hexagon_core_that_does_not_exist(host):
    host.podman()
    host.hexagon()

    assert check(host, "--env", "GGML_HEXAGON_DEVICES=HTP0:0,HTP0:1").returncode == 0
    assert check(host, "--env", "GGML_HEXAGON_DEVICES=HTP0:0,HTP1:0").rules("fail") == {"npu.core"}
    assert check(host, "--device", "HTP1").rules("fail") == {"device.select"}


def test_a_lock_held_by_a_process_with_no_device(host, npu, tmp_path):
    host.adopt(os.getpid())
    with open(tmp_path / "npu.lock", "w") as file:
        assert check(host, "--lock", file.name).status("load.lock") == "pass"
        fcntl.flock(file, fcntl.LOCK_EX)
        finding = check(host, "--lock", file.name).rule("load.lock")

    assert finding["status"] == "warn"
    assert f"pid {os.getpid()}" in finding["message"] and "no device open" in finding["message"]


def test_krackan_has_the_firmware_of_strix_point(host):
    host.pci("0000:c6:00.1", "1022:17f0", pci_class=0x118000, revision=0x20)
    assert "firmware is not in" in check(host).rule("npu.driver")["message"]
    host.write("/lib/firmware/amdnpu/17f0_10/npu_7.sbin", "")
    assert "firmware" not in check(host).rule("npu.driver")["message"]


def limit_memlock(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (soft, hard))}


def test_xrt_is_not_blamed_for_the_callers_memlock_limit(host, npu):
    host.user("guest", groups=["render"])
    host.xrt(errno=errno.EAGAIN)
    host.xrt_smi(tests=False, status=1, output="No devices found")
    report = check(host, "--validate", "--force", user="guest", **limit_memlock(0, 65536))

    assert host.log("memlock") == ["memlock raised"]
    for rule in ("npu.runtime", "npu.validate"):
        assert report.status(rule) == "unknown" and "ulimit -l" in report.rule(rule)["message"]
    assert "does not open" in check(host, **limit_memlock(0, 65536)).rule("npu.runtime")["message"]
