"""Tests vendor code that hangs, crashes, floods or cannot be killed, and signals sent meanwhile."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from hosts import PLAIN_PROGRAM, cap_memory, wait_until

SCRIPTS = {"hang": "sleep 600 & sleep 600", "crash": "kill -SEGV $$", "flood": "cat /dev/zero"}
BREAK = {
    "vulkan": lambda host, fault: host.dgpu.vulkan(fault=fault),
    "nvml": lambda host, fault: host.nvml(fault=fault),
    "xrt": lambda host, fault: host.xrt(fault=fault),
    "drm": lambda host, fault: host.igpu.ioctl.update(fault=fault),
    "xdna-ioctl": lambda host, fault: host.npu.ioctl.update(fault=fault),
    "podman": lambda host, fault: host.script("/usr/bin/podman", SCRIPTS[fault]),
}


def break_all(host, fault):
    for action in BREAK.values():
        action(host, fault)


def processes_in(host):
    """The names of the live processes that are chrooted in the constructed host."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "root") == str(host.root):
                names.append((process / "comm").read_text().strip())
    return names


def scratch_of(host):
    return list(host.path("/tmp").glob("tts-preflight*"))


@pytest.mark.parametrize("fault, words", [("crash", "crashed"), ("flood", "limit of 256 MiB")])
@pytest.mark.parametrize("probe", BREAK)
def test_one_bad_child_costs_one_probe(reference, probe, fault, words):
    BREAK[probe](reference, fault)
    census = reference.census("--timeout", 100, program=PLAIN_PROGRAM)

    assert list(census.troubles()) == [probe]
    assert words in census.troubles()[probe]
    assert census.device(reference.igpu)["vulkan"]


@pytest.mark.parametrize("killable", [True, False])
def test_report_arrives_though_every_child_hangs(reference, killable):
    break_all(reference, "hang")
    if not killable:
        reference.script("/usr/bin/podman", "exec sleep 600")
        reference.ignore_kills()
    census = reference.census("--timeout", 1)

    assert {name: census.probe(name)["status"] for name in census.troubles()} == dict.fromkeys(
        BREAK, "timeout")
    assert census.device(reference.igpu)["arch"] == "gfx1151"
    assert scratch_of(reference) == []
    wait_until(lambda: not processes_in(reference))


def test_every_child_floods_under_a_memory_cap(reference):
    break_all(reference, "flood")
    census = reference.census("--timeout", 100, program=PLAIN_PROGRAM, preexec_fn=cap_memory)

    assert set(census.troubles()) == set(BREAK)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("validating", [False, True])
def test_no_child_outlives_a_signal(reference, number, validating):
    if validating:
        reference.xrt_smi(then=SCRIPTS["hang"])
    else:
        break_all(reference, "hang")
    with reference.popen("census", "--validate", "--timeout", 600,
                         preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        wait_until(lambda: processes_in(reference).count("sleep") == 2)
        process.send_signal(number)

        assert process.communicate(timeout=60)[0] == ""
        assert process.returncode == -number
    wait_until(lambda: not processes_in(reference))
    assert scratch_of(reference) == []


def test_drivers_hang_side_by_side_and_die_with_a_killed_parent(reference):
    reference.dgpu.vulkan(fault="hang")
    reference.igpu.vulkan(fault="hang")
    with reference.popen("census", "--timeout", 600) as process:
        wait_until(lambda: len(reference.log("vulkan")) == 2)
        process.kill()
    wait_until(lambda: not processes_in(reference))


@pytest.mark.parametrize("closed", [[0], [2], [0, 2]])
def test_children_answer_though_standard_streams_are_closed(reference, closed):
    census = reference.census(preexec_fn=lambda: [os.close(fd) for fd in closed])

    assert census.troubles() == {}
