"""Tests the census of RAM, load, temperatures and configured kernel options."""

from hosts import GiB


def test_memory_load_and_pressure(host):
    host.memory(total=32 * GiB, available=5 * GiB, swap=2 * GiB, GPUReclaim=GiB)
    host.load(45.5, cpu=12.25, memory=3.5)
    host.remove("/proc/pressure/io")
    found = host.census()["host"]

    assert [found["memory"][f"{name}_bytes"] // GiB
            for name in ("total", "available", "swap_total", "gpu_reclaim")] == [32, 5, 2, 1]
    assert found["load_average"] == 45.5
    assert found["pressure"] == {"cpu": 12.25, "memory": 3.5, "io": None}


def test_available_memory_is_never_made_up(host):
    host.memory(available=None)
    census = host.census()

    assert census["host"]["memory"]["available_bytes"] is None
    assert "MemAvailable" in census.troubles()["host"]


def test_only_processor_sensors_are_read(host):
    host.thermal_zone(71.5, limit=95)
    host.thermal_zone(40, kind="iwlwifi_1", number=1)

    assert host.census()["host"]["temperatures"] == [
        {"name": "x86_pkg_temp", "celsius": 71.5, "limit_celsius": 95}]
    assert host.log("open /sys/class/thermal/thermal_zone1/temp") == []


def test_module_options_and_blacklists(host):
    host.cmdline("root=UUID=1 ttm.pages-limit=5 nomodeset modprobe.blacklist=pcspkr,nouveau")
    host.write("/lib/modprobe.d/a.conf", "blacklist amdgpu\n")
    host.write("/etc/modprobe.d/a.conf", "# blacklist i915\noptions ttm pages_limit=9\n"
               "options amdgpu \\\n gttsize=4096\ninstall amdxdna /bin/false\n")
    found = host.census()["host"]

    assert {name: option["value"] for name, option in found["kernel_options"].items()} == {
        "ttm.pages_limit": "5", "amdgpu.gttsize": "4096", "nomodeset": None}
    assert found["blacklist"] == {"amdxdna": "/etc/modprobe.d/a.conf",
                                  "nouveau": "the kernel command line"}


def test_apostrophe_on_the_command_line_hides_nothing(host):
    host.cmdline('owner=o\'neil acpi_osi="Windows 2020 nomodeset" amd_iommu=off')

    assert list(host.census()["host"]["kernel_options"]) == ["amd_iommu"]


def test_selinux_and_wsl(host):
    host.selinux(container_use_devices=False)
    host.write("/proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n")
    found = host.census()["host"]

    assert found["selinux"] == {"mode": "enforcing", "booleans": {"container_use_devices": False}}
    assert found["wsl"] is True
