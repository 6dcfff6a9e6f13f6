"""Runs --measure for real, on the CPU and on lavapipe. Speed is left to the benchmarks."""

import json
import os
import subprocess

import pytest

from hosts import BUILD, GiB, MiB


def test_nothing_is_measured_unless_asked(reference):
    assert '"measured"' not in json.dumps(reference.census())


def test_the_cpu_within_the_free_memory_and_the_services_quota(host):
    host.memory(available=300 * MiB)
    uid = host.user("tts").uid
    host.cgroup(f"/user.slice/user-{uid}.slice")
    host.write(f"/sys/fs/cgroup/user.slice/user-{uid}.slice/cpu.max", "100000 100000\n")
    whole, capped = (host.census("--measure", "--device", "cpu", *user)
                     for user in ([], ["--user", "tts"]))
    measured = whole["host"]["measured"]

    assert measured["read_bytes_per_second"] > 0 and measured["multiply_adds_per_second"] > 0
    assert 0 < measured["buffer_bytes"] <= 100 * MiB and "measuring the CPU" in whole.stderr
    assert (measured["threads"], capped["host"]["measured"]["threads"]) == (
        len(os.sched_getaffinity(0)), 1)


def test_too_little_memory_is_left_alone(host):
    host.memory(available=MiB)
    report = host.check("--measure", "--device", "cpu")

    assert "too little RAM" in report.rule("speed.realtime")["message"]
    assert report.status("speed.realtime") == "unknown"


def test_only_the_chosen_device_and_never_one_that_sleeps(host):
    host.memory(available=GiB // 4)
    chosen, asleep = host.amdgpu(), host.amdgpu_discrete()
    asleep.sleep()
    one, every = host.census("--measure", "--device", chosen.id), host.census("--measure")

    assert one.device(chosen)["measured"]["error"] == "no Vulkan driver offers it"
    assert "measured" not in one["host"] and "measured" not in one.device(asleep)
    assert "asleep" in every.device(asleep)["measured"]["error"]
    assert host.log(f"open {asleep.render.path}") == []


def test_a_driver_that_cannot_compute_costs_one_finding(reference):
    report = reference.check("--measure", "--device", "igpu", "--user", "tts")

    assert (report.returncode, report.status("speed.realtime")) == (0, "unknown")


def test_the_shaders_run_on_lavapipe():
    done = subprocess.run([BUILD / "tts-preflight-vulkan", "measure", "cpu", str(32 * MiB)],
                          capture_output=True, check=True)
    measured = json.loads(done.stdout)

    assert measured["buffer_bytes"] == pytest.approx(32 * MiB, rel=0.1)
    assert min(measured[key] for key in (
        "read_bytes_per_second", "dispatch_seconds", "record_seconds", "submit_seconds")) > 0
