"""Tests the calculation of available memory (headroom), and the memory.* rules."""

import pytest

from hosts import GiB, MiB


def check(host, *args):
    return host.check("--no-container", *args)


def room(host, *args):
    plan = check(host, *args)["plan"]
    return plan["headroom_bytes"], plan["limited_by"]


def small_apu(host, **options):
    return host.amdgpu(**{"gtt": (16 * GiB, 10 * GiB), "vram": (512 * MiB, 0), **options})


def test_apu_by_gtt_then_by_the_ttm_limit(host):
    small_apu(host)
    assert room(host) == (6 * GiB + 512 * MiB, "gtt")
    host.write("/sys/module/ttm/parameters/pages_limit", f"{12 * GiB // 4096}\n")
    assert room(host) == (2 * GiB + 512 * MiB, "gtt")


def test_reclaimable_pages_count_and_swap_does_not(host):
    small_apu(host)
    host.memory(available=2 * GiB, swap=64 * GiB, GPUReclaim=GiB)

    assert room(host) == (3 * GiB + 512 * MiB, "host-ram")


def test_the_ttm_value_that_is_advised_makes_it_fit(host):
    gpu = small_apu(host)
    finding = check(host, "--need", "20GiB").rule("memory.fit")
    pages = finding["evidence"]["pages_limit"]

    assert finding["status"] == "fail"
    assert f"ttm.pages_limit={pages} " in finding["fix"]["summary"]
    gpu.write("mem_info_gtt_total", pages * 4096)
    host.write("/sys/module/ttm/parameters/pages_limit", f"{pages}\n")
    assert check(host, "--need", "20GiB").status("memory.fit") == "pass"


def test_a_smaller_vulkan_budget_wins(host):
    small_apu(host).vulkan(heaps=[(4 * GiB, GiB, False), (8 * GiB, 2 * GiB, True)])

    assert room(host) == (3 * GiB, "vulkan-budget")


def test_other_integrated_devices_have_the_available_ram(host):
    host.intel_gpu()
    host.xdna()

    assert room(host) == room(host, "--engine", "generic", "--device", "npu") == \
        (48 * GiB, "host-ram")


def test_a_discrete_card_needs_host_ram_too(host):
    host.amdgpu_discrete()
    assert room(host) == (23 * GiB, "vram")
    host.memory(available=100 * MiB)
    assert "also needs about" in check(host).rule("memory.fit")["message"]


def test_the_cpu_has_the_services_limit(host):
    host.cgroup(host.user("tts").cgroup, memory_max=3 * GiB, anon=GiB)

    assert room(host, "--user", "tts") == (2 * GiB, "cgroup")
    assert room(host) == (48 * GiB, "host-ram")


@pytest.mark.parametrize("args, status", [
    (["--need", "43GiB"], "pass"), (["--need", "44GiB"], "warn"), (["--need", "48GiB"], "warn"),
    (["--need", "49153MiB"], "fail"), (["--need", "4G", "--reserve", "45G"], "fail")])
def test_margins(host, args, status):
    assert check(host, *args).status("memory.fit") == status


def test_a_redeploy_counts_its_own_engine_as_free(reference):
    args = "--user", "tts", "--device", "igpu"

    assert room(reference, *args, "--unit", "llm") == ((19282 + 18400 + 96 + 1536) * MiB,
                                                       "host-ram")
    # Without --user, the name refers to root's unit.
    assert room(reference, "--device", "igpu", "--unit", "llm")[0] == 19282 * MiB


def test_unseen_holders_are_admitted(reference):
    reference.user("guest")
    report = reference.check("--device", "igpu", "--need", "24GiB", user="guest")

    assert "could not be seen" in report.rule("memory.fit")["message"]


@pytest.mark.parametrize("options, status, said", [
    ("amdgpu.gtt_size=122880", "warn", "no such parameter"),
    ("amdttm.pages_limit=25165824", "warn", "this host's module is ttm"),
    ("ttm.pages_limit=25165824", "warn", "(96.0 GiB)"),
    (f"ttm.pages_limit={16 * GiB // 4096}", "pass", "are in effect"),
])
def test_tuning_that_is_not_live(host, options, status, said):
    small_apu(host)
    host.cmdline(options)
    finding = check(host).rule("memory.tuning")

    assert finding["status"] == status and said in finding["message"]


@pytest.mark.parametrize("limit, status", [(72 * GiB, "warn"), (100 * GiB, None), ("max", None)])
def test_a_memory_limit_does_not_cover_gtt(host, limit, status):
    gpu = host.amdgpu(gtt=(120 * GiB, 80000 * MiB))
    host.process("llm", unit="llm.service", container=True, memory_max=limit).open(
        gpu, gtt=80000 * MiB)
    report = check(host)

    assert report.status("memory.gtt-limit") == status
    assert all("llm.service" in f["message"] for f in report.all("memory.gtt-limit"))
