"""Tests available memory (headroom) where the raw figures mislead, and how the gate uses it."""

import pytest

from hosts import GiB, MiB

ARC = "0000:03:00.0"


def check(host, *args, **options):
    return host.check("--no-container", *args, **options)


def room(host, *args, **options):
    plan = check(host, *args, **options)["plan"]
    return plan["headroom_bytes"], plan["limited_by"]


def fit(host, need, *args, **options):
    return check(host, "--need", need, *args, **options).rule("memory.fit")


def gate(host, need, *args, **options):
    return check(host, "--gate", "--need", need, *args, **options).returncode


@pytest.fixture
def guest(host):
    """The options that run a check as a user who cannot see root's processes."""
    host.user("guest", groups=["render"])
    return {"user": "guest"}


@pytest.mark.parametrize("size, evictable, gain", [
    (30 * GiB, 20 * GiB, 20 * GiB), (30 * GiB, 30 * GiB, 28 * GiB), (GiB, GiB, 0)])
def test_the_zfs_cache_counts_as_far_as_it_can_shrink(host, size, evictable, gain):
    host.memory(available=2 * GiB)
    host.zfs(size, evictable)

    assert room(host) == (2 * GiB + gain, "host-ram")


def test_the_gate_gives_zfs_the_benefit_of_its_whole_cache(host):
    host.memory(available=2 * GiB)
    assert gate(host, "8GiB") == 1
    host.zfs(30 * GiB, evictable=GiB)

    assert fit(host, "8GiB")["status"] == "fail"
    assert (gate(host, "8GiB"), gate(host, "40GiB")) == (0, 1)


def test_unreadable_zfs_figures_are_reported(host):
    host.write("/proc/spl/kstat/zfs/arcstats", "name type data\n")

    assert "arcstats" in host.census().troubles()["host"]


def test_a_vulkan_budget_that_follows_memavailable_gains_the_zfs_cache(host):
    host.memory(available=2 * GiB)
    host.intel_gpu().vulkan(heaps=[(16 * GiB, GiB, True)])
    assert room(host) == (GiB, "vulkan-budget")
    host.zfs(30 * GiB, 20 * GiB)
    assert room(host) == (16 * GiB, "vulkan-budget")


@pytest.mark.parametrize("args", [["--backend", "cpu"], ["--device", "igpu"]])
def test_the_gpu_page_pool_is_available_to_all(host, args):
    host.intel_gpu(driver="xe")
    host.memory(available=2 * GiB, GPUReclaim=3 * GiB)

    assert room(host, *args) == (5 * GiB, "host-ram")


def test_the_gpu_page_pool_serves_a_cards_host_side(host):
    host.amdgpu_discrete()
    host.memory(available=100 * MiB)
    assert (fit(host, "1GiB")["status"], gate(host, "1GiB")) == ("fail", 0)
    host.memory(available=100 * MiB, GPUReclaim=GiB)
    assert fit(host, "1GiB")["status"] == "pass"


@pytest.mark.parametrize("pool, expected", [(16 * GiB, (15 * GiB, "vram")),
                                            (14 * GiB, (12 * GiB, "gtt"))])
def test_hip_on_an_apu_has_one_pool(host, pool, expected):
    host.amdgpu(vram=(16 * GiB, GiB), gtt=(14 * GiB, 2 * GiB), pool=pool)

    assert room(host, "--backend", "hip") == expected
    assert room(host, "--backend", "vulkan") == (27 * GiB, "gtt")
    assert fit(host, "20GiB", "--backend", "hip")["status"] == "fail"
    assert gate(host, "20GiB", "--backend", "hip") == 0
    assert gate(host, "28GiB", "--backend", "hip") == 1


def test_a_carve_out_that_is_too_small_for_hip_says_how_to_get_more(host):
    host.amdgpu(vram=(2 * GiB, 0), pool=2 * GiB)
    finding = fit(host, "4GiB", "--backend", "hip")

    assert "the VRAM carve-out is too small" in finding["message"]
    assert "--backend vulkan" in finding["alternatives"][0]["summary"]
    assert fit(host, "4GiB", "--backend", "vulkan")["status"] == "pass"


def test_what_a_sleeping_radeon_evicted_is_not_free(host):
    card = host.amdgpu_discrete(vram=(24 * GiB, 0)).sleep()
    assert room(host) == (24 * GiB, "vram")
    host.process("llm", unit="llm.service", container=True).open(card, evicted=20 * GiB)
    finding = fit(host, "8GiB")

    assert room(host) == (4 * GiB, "vram")
    assert finding["status"] == "fail" and ") 20.0 GiB" in finding["message"]
    assert room(host, "--unit", "llm") == (24 * GiB, "vram")
    assert gate(host, "8GiB", "--device", card.id) == 0


def test_a_sleeping_radeon_with_hidden_tenants_has_unknown_headroom(host, guest):
    card = host.amdgpu_discrete()
    assert fit(host, "8GiB", **guest)["status"] == "pass"
    card.sleep()
    finding = fit(host, "8GiB", **guest)

    assert finding["status"] == "unknown"
    assert fit(host, "30GiB", **guest)["status"] == "fail"
    sudo, program, *args = finding["settled_by"].split()
    assert (sudo, program) == ("sudo", "tts-preflight")
    assert host.report(*args).status("memory.fit") == "pass"


@pytest.mark.parametrize("driver", ["i915", "xe"])
def test_an_arc_card_is_asked_for_its_vram(host, driver):
    host.intel_gpu(ARC, driver, vram=(12 * GiB, 5 * GiB))

    assert room(host) == (7 * GiB, "vram")
    assert host.log("kernel-error") == []
    assert gate(host, "8GiB") == 0


def test_a_sleeping_arc_card_is_not_asked(host):
    host.intel_gpu(ARC, "xe", vram=(12 * GiB, 5 * GiB)).sleep()

    assert room(host) == (None, None)
    assert host.log("open /dev/dri") == []


@pytest.mark.parametrize("driver, status", [("i915", "unknown"), ("xe", "fail")])
def test_i915_hides_its_use_from_an_ordinary_user(host, guest, driver, status):
    card = host.intel_gpu(ARC, driver, vram=(16 * GiB, 14 * GiB))
    card.vulkan(heaps=[(16 * GiB, 14 * GiB, True)])

    assert fit(host, "8GiB", **guest)["status"] == status
    assert fit(host, "8GiB")["status"] == "fail"


def test_tenants_are_summed_where_the_driver_reports_no_use(host):
    card = host.intel_gpu(ARC, "xe", vram=(12 * GiB, 0))
    assert room(host) == (12 * GiB, "vram")
    host.process("game").open(card, vram=5 * GiB)
    assert room(host) == (7 * GiB, "vram")


def old_radeon(host, **options):
    """Add a Radeon as an older kernel shows it, with neither board_info nor ip_discovery."""
    card = host.amdgpu_discrete(vram=(8 * GiB, GiB), pci_id="1002:687f", **options)
    card.remove("board_info")
    return card


def test_an_older_radeon_is_known_by_its_target(host):
    old_radeon(host, arch="gfx900")

    assert room(host) == (7 * GiB, "vram")
    assert gate(host, "8GiB") == 0


def test_an_older_radeon_is_known_by_pcie_bw_which_is_never_read(host):
    card = old_radeon(host, arch="gfx803", kfd=False)
    assert room(host) == (None, None)
    card.write("pcie_bw", "0 0 256")

    assert room(host) == (7 * GiB, "vram")
    assert not [line for line in host.log("open") if "pcie_bw" in line]


@pytest.mark.parametrize("options", [{"pci_id": "1002:15d8", "kfd": False},
                                     {"pci_id": "1002:9874", "kfd": False}, {}])
def test_an_apu_before_renoir_is_known_without_ip_discovery(host, options):
    host.amdgpu(arch="gfx902", gtt=(4 * GiB, 0), vram=(2 * GiB, 0), **options)

    assert room(host) == (6 * GiB, "gtt")


@pytest.mark.parametrize("pci_id, integrated", [("1002:74a0", True), ("1002:74a1", False)])
def test_the_mi300a_is_an_apu_and_the_mi300x_is_not(host, pci_id, integrated):
    gpu = host.amdgpu(arch="gfx942", pci_id=pci_id)

    assert host.census().device(gpu)["integrated"] is integrated


@pytest.mark.parametrize("mode, pool, expected", [("SPX", 192 * GiB, 92 * GiB),
                                                  ("CPX", 24 * GiB, 20 * GiB)])
def test_a_partition_has_only_its_share(host, mode, pool, expected):
    card = host.amdgpu_discrete(arch="gfx942", vram=(192 * GiB, 100 * GiB), pool=pool)
    card.write("current_compute_partition", mode)
    host.platform("amdgpu_xcp_0").add_drm("amdgpu")
    host.process("llm").open(card, vram=4 * GiB)

    assert room(host) == (expected, "vram")
    assert len(host.census()["devices"]) == 1
    assert gate(host, "30GiB", "--backend", "hip") == 0


@pytest.fixture
def mig(host):
    gpu = host.nvidia(render=False, vram=(80 * GiB, 9 * GiB), sm=90)
    gpu.mig((10 * GiB, 9 * GiB), (10 * GiB, 0))
    return gpu


def test_mig_gives_the_instance_with_most_room_or_the_named_one(host, mig, guest):
    busy, idle = (instance["uuid"] for instance in mig.instances)

    assert room(host) == room(host, **guest) == (10 * GiB, "vram")
    assert idle in fit(host, "4GiB")["message"]
    assert room(host, "--device", busy) == (GiB, "vram")
    assert "the MIG instance is too small" in fit(host, "20GiB")["message"]
    assert gate(host, "20GiB") == 0
    mig.nvml["mig"] = None
    assert room(host) == (71 * GiB, "vram")


def test_a_redeploy_gets_its_own_mig_instance_back(host, mig):
    engine = host.process("tts-server", unit="tts-engine.service", container=True)
    mig.instances[1].update(total=5 * GiB)
    mig.instances[0]["processes"].append({"pid": engine.pid, "bytes": 9 * GiB, "compute": True})

    assert room(host) == (10 * GiB, "vram")
    assert room(host, "--unit", "other") == (5 * GiB, "vram")


def test_mig_instances_that_nvml_withholds_are_unknown(host, mig):
    mig.nvml["mig_denied"] = True

    assert fit(host, "4GiB")["status"] == "unknown"


@pytest.mark.parametrize("options", [{"pci_id": "10de:2e12", "nvml": False},
                                     {"pci_id": "10de:2fff"}])
def test_an_nvidia_gpu_without_vram_has_the_available_ram(host, options):
    host.nvidia(vram=(None, None), **options)

    assert room(host) == (48 * GiB, "host-ram")
    assert (fit(host, "50GiB")["status"], gate(host, "50GiB")) == ("fail", 0)


def test_only_vulkan_is_held_to_its_budget_and_the_gate_is_not(host):
    host.nvidia().vulkan(heaps=[(24 * GiB, 6 * GiB, True)])

    assert room(host, "--backend", "cuda") == (23 * GiB, "vram")
    assert fit(host, "8GiB", "--backend", "cuda")["status"] == "pass"
    assert fit(host, "8GiB", "--backend", "vulkan")["status"] == "fail"
    assert gate(host, "8GiB", "--backend", "vulkan") == 0
    assert gate(host, "24GiB", "--backend", "vulkan") == 1


def test_nobody_is_asked_to_free_more_than_is_in_use(host):
    gpu = host.nvidia(vram=(2 * GiB, 0))
    too_small, tight = fit(host, "3GiB"), fit(host, "1536MiB")
    gpu.nvml["used"] = GiB

    assert "the card is too small, with 2.0 GiB in all" in too_small["message"]
    assert tight["status"] == "warn"
    assert all(f["fix"]["summary"].startswith("use a smaller model") for f in (too_small, tight))
    assert fit(host, "1536MiB")["fix"]["summary"].startswith("free 512")


def test_more_gtt_is_not_advised_beyond_the_hosts_memory(host):
    host.amdgpu(gtt=(16 * GiB, 0))

    assert "pages_limit" in fit(host, "30GiB")["evidence"]
    assert "pages_limit" not in fit(host, "100GiB")["evidence"]


def test_the_message_says_what_is_needed_and_what_there_is(reference):
    assert "needs 30.0 GiB, has 18.8 GiB" in fit(reference, "30GiB", "--device", "igpu")["message"]


def test_the_typical_need_of_qwentts_covers_its_measured_peak(host):
    assert check(host)["plan"]["need_bytes"] >= 4798 * MiB
