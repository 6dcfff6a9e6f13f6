"""Tests the check and explain commands: selection, output, exit status and --gate."""

import json
import os
import pty

import pytest

from hosts import SOURCE, GiB, MiB, reference_host, run

EXAMPLE = SOURCE / "examples/reference-host.json"


def example(*args, **options):
    return run("--census", EXAMPLE, *args, **options)


@pytest.mark.parametrize("order", [("nvidia", "amdgpu"), ("amdgpu", "nvidia")])
def test_reference_host_has_room_for_4_gib_and_not_for_24(tmp_path, order):
    host = reference_host(tmp_path, order)
    fits, too_big = (host.check("--user", "tts", "--device", "igpu", "--need", need)
                     for need in ("4GiB", "24GiB"))

    assert fits["plan"].items() >= {
        "engine": "qwentts", "backend": "vulkan", "device": "0000:c5:00.0", "need_bytes": 4 * GiB,
        "headroom_bytes": 19282 * MiB, "limited_by": "host-ram"}.items()
    assert (fits.returncode, fits["verdict"]) == (0, "ready")
    assert fits.rules("fail", "warn", "unknown") == set()
    assert (too_big.returncode, too_big["verdict"]) == (1, "not-ready")
    assert too_big.rules("fail") == {"memory.fit"}
    assert "llama-server (pid 2417, llm.service)" in too_big.rule("memory.fit")["message"]


def test_a_saved_census_gives_the_live_report(reference):
    saved = reference.run("census", "--json", "--user", "tts").stdout
    live = reference.check("--user", "tts")
    replayed = json.loads(run("--census", "-", "--json", input=saved).stdout)

    # runtime.start looks up the image, which is possible only on a live host.
    for report in (live, replayed):
        report["findings"] = [f for f in report["findings"] if f["rule"] != "runtime.start"]
    for key in ("plan", "findings", "candidates"):
        assert replayed[key] == live[key]


def test_text_is_one_quiet_screen():
    lines = example("--device", "igpu", "--need", "4GiB").stdout.splitlines()

    assert [" ".join(line.split()) for line in lines[:4]] == [
        "DEVICE NAME DRIVER NODE BACKEND HEADROOM",
        "0000:01:00.0 NVIDIA GeForce RTX 3090 nvidia renderD128 cuda 23.0 GiB would also fit",
        "0000:c5:00.0 AMD Radeon Graphics (RADV) amdgpu renderD129 vulkan 18.8 GiB chosen",
        "0000:c6:00.1 Ryzen AI NPU (Strix Halo) amdxdna accel0 - - qwentts has no XDNA backend"]
    assert "[████░░░░░░░░░░░░░░░░]  needs 4.0 GiB, has 18.8 GiB; host RAM is the limit" in lines[5]
    assert [line[8:].split()[0] for line in lines[8:14]] == [
        "starts", "device", "code", "data", "fits", "speaks"]
    assert lines[15].startswith("No fault found: ") and len(lines) == 18
    assert "[memory.fit]" in example("--verbose").stdout
    assert example(env={"LANG": "C"}).stdout.isascii()


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(env, coloured):
    near, far = pty.openpty()
    example("--need", "99GiB", stdout=far, env=env)
    shown = os.read(near, 65536)
    os.close(near)
    os.close(far)

    assert b"FAIL" in shown and (b"\033[" in shown) == coloured


@pytest.mark.parametrize("selector", ["0000:c5:00.0", "C5:00.0", "/dev/dri/renderD129", "amdgpu",
                                      "igpu", "gfx1151",
                                      "/dev/dri/by-path/pci-0000:c5:00.0-render"])
def test_ways_to_name_a_device(selector):
    assert json.loads(example("--json", "--device", selector).stdout)["plan"]["device"] == \
        "0000:c5:00.0"


@pytest.mark.parametrize("args, said", [
    (["--device", "amd"], "matches several devices: 0000:c5:00.0"),
    (["--need", "lots"], "not a size"),
    (["--engine", "nonesuch"], "qwentts"),
    (["--backend", "metal"], "not one of vulkan"),
    (["--backend", "cpu", "--device", "igpu"], "cannot be used together"),
    (["--user", "tts", "--rootful"], "cannot be used together"),
    (["--nonsense"], "has no option --nonsense"),
])
def test_bad_usage_is_one_line(args, said):
    result = example(*args)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert said in result.stderr


def test_recommends_with_a_reason(reference):
    report = reference.check("--user", "tts")

    assert (report["plan"]["device"], report["plan"]["backend"]) == ("0000:01:00.0", "cuda")
    assert "qwentts prefers CUDA" in report.rule("device.select")["message"]
    assert "typical for qwentts" in report.rule("memory.fit")["message"]


def test_recommends_the_device_that_has_room(host):
    host.nvidia(vram=(8 * GiB, 7 * GiB))
    igpu = host.amdgpu()

    assert host.check()["plan"]["device"] == igpu.id


def test_strict_counts_a_warning(host):
    assert host.check("--no-container").returncode == 0
    assert host.check("--no-container", "--strict").returncode == 1
    assert host.check("--no-container", "--strict", "--backend", "cpu").returncode == 0


def test_a_user_whom_the_census_does_not_describe_is_unknown():
    report = json.loads(example("--json", "--device", "igpu", "--user", "stranger").stdout)

    assert {f["rule"] for f in report["findings"] if f["status"] == "unknown"} == \
        {"access.node", "podman.linger"}


class TestGate:
    LINK = "/dev/tts_engine_gpu"

    def gate(self, host, *args):
        return host.check("--gate", "--device", "c5:00.0", "--passes", self.LINK, *args, user="tts")

    def test_lets_the_right_device_through_without_running_podman(self, reference):
        reference.igpu.render.set(links=[self.LINK])
        reference.user("tts", groups=["render"], linger=False, subids=0)

        assert self.gate(reference).returncode == 0
        assert reference.log("podman") == []

    def test_blocks_a_link_to_the_wrong_card(self, reference):
        reference.dgpu.render.set(links=[self.LINK])

        assert "which is NVIDIA" in self.gate(reference).rule("device.passed")["message"]

    def test_blocks_a_missing_link_a_closed_node_and_no_fit(self, reference):
        reference.user("tts")

        assert self.gate(reference, "--need", "24GiB").rules("fail") == \
            {"device.passed", "access.node", "memory.fit"}

    def test_unknown_never_blocks(self, reference):
        reference.igpu.render.set(links=[self.LINK])
        reference.igpu.remove("mem_info_gtt_used")
        report = self.gate(reference)

        assert (report.status("memory.fit"), report.returncode) == ("unknown", 0)


def test_explain_describes_all_that_it_lists():
    index = json.loads(run("explain", "--json").stdout)
    listing = run("explain").stdout

    assert len({rule["id"] for rule in index["rules"]}) == len(index["rules"])
    for name in [r["id"] for r in index["rules"]] + [e["name"] for e in index["engines"]]:
        assert name in listing
        assert run("explain", name).stdout.startswith(name)
    assert "seen in" in run("explain", "zonos2").stdout
    assert run("explain", "memory.nonesuch").returncode == 2
