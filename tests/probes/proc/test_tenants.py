"""Tests how the census finds the processes that have each device open."""

import pytest

from hosts import GiB, KiB, MiB

ID = "0123456789ab" + "c" * 52


def figures(tenant):
    return tuple(tenant[key] for key in ("gtt_bytes", "vram_bytes", "engine_ns"))


def test_reference_tenant(reference):
    census = reference.census()
    (tenant,) = census.device(reference.igpu)["tenants"]

    assert (tenant["pid"], tenant["name"], tenant["unit"]) == (2417, "llama-server", "llm.service")
    assert figures(tenant) == (18400 * MiB, 96 * MiB, 912_000_000_000)
    assert census.device(reference.dgpu)["tenants"] == []
    assert census["tenants"]["complete"] is True


def test_each_client_counts_once(host):
    gpu, parent, child = host.amdgpu(), host.process("a"), host.process("b")
    for process in (parent, parent, child):
        process.open(gpu, client=7, gtt=GiB)
    parent.open(gpu, client=8, gtt=2 * GiB)
    tenants = host.census().device(gpu)["tenants"]

    assert sorted(t["name"] for t in tenants) == ["a", "b"]
    assert sum(t["gtt_bytes"] or 0 for t in tenants) == 3 * GiB


def test_equal_client_ids_on_two_gpus_are_two_clients(host):
    process = host.process("a")
    for gpu in (host.amdgpu(), host.amdgpu_discrete()):
        process.open(gpu, client=7, vram=GiB)

    assert [d["tenants"][0]["vram_bytes"] for d in host.census()["devices"]] == [GiB, GiB]


@pytest.mark.parametrize("lines, expected", [
    ("drm-memory-gtt: \t4 MiB\ndrm-memory-vram:\t512\n", (4 * MiB, 512, None)),
    ("drm-resident-gtt:\t8 KiB\ndrm-memory-gtt:\t8 KiB\ndrm-total-gtt:\t9 KiB\n"
     "drm-engine-gfx:\t5 ns\ndrm-engine-dma:\t6 ns\n", (8 * KiB, None, 11)),
    ("drm-resident-gtt:\tmuch\n", (None, None, None))])
def test_fdinfo_spellings(host, lines, expected):
    gpu = host.amdgpu()
    host.process("a").open(gpu, fdinfo=f"drm-client-id:\t1\n{lines}")

    assert figures(host.census().device(gpu)["tenants"][0]) == expected


def test_node_that_a_container_knows_by_another_name(reference):
    reference.process("renamed").open(reference.igpu, seen_as="/dev/dri/renderD128", gtt=GiB)
    census = reference.census()

    assert census.device(reference.dgpu)["tenants"] == []
    assert "renamed" in [t["name"] for t in census.device(reference.igpu)["tenants"]]


@pytest.mark.parametrize("cgroup, unit, container", [
    ("/system.slice/ollama.service", "ollama.service", None),
    (f"/system.slice/docker-{ID}.scope", None, ID[:12]),
    (f"/user.slice/user-1.slice/user@1.service/user.slice/libpod-{ID}.scope/container",
     None, ID[:12]),
    (f"/system.slice/llm.service/libpod-payload-{ID}", "llm.service", ID[:12]),
    ("/", None, None)])
def test_unit_or_container(host, cgroup, unit, container):
    gpu = host.amdgpu()
    host.process("a", cgroup=cgroup).open(gpu)
    (tenant,) = host.census().device(gpu)["tenants"]

    assert (tenant["unit"], tenant["container"]) == (unit, container)


def test_unseen_processes_are_admitted(reference):
    reference.user("guest")
    census = reference.census(user="guest")

    assert census.device(reference.igpu)["tenants"] == []
    assert census["tenants"] == {"unseen_processes": 3, "complete": False}
    assert "are not visible" in reference.run("census", user="guest").stdout


def test_hidden_processes_are_admitted(host):
    host.amdgpu()
    host.remove("/proc/1")

    assert host.census()["tenants"]["complete"] is False


def test_nvml_processes_count_once_and_may_be_unsized(host):
    gpu, process = host.nvidia(), host.process("trainer", pid=500)
    process.open(gpu)
    gpu.tenant(process, vram=20 * GiB, graphics=True)
    gpu.tenant(999, vram=None, compute=False, graphics=True)

    assert [(t["pid"], t["name"], t["vram_bytes"])
            for t in host.census().device(gpu)["tenants"]] == [(500, "trainer", 20 * GiB),
                                                               (999, None, None)]


def test_our_own_probe_is_no_tenant(host):
    gpu = host.nvidia()
    gpu.tenant("self", vram=MiB)

    assert host.census().device(gpu)["tenants"] == []


def test_process_name_cannot_reach_the_terminal(host):
    gpu = host.amdgpu()
    process = host.process("a")
    process.open(gpu)
    process.write("status", b"Name:\t\x1b[2J\xff\n")

    assert "\\x1b[2J\\xff" in host.run("census").stdout
    assert host.census().device(gpu)["tenants"][0]["name"].endswith("\\xff")
