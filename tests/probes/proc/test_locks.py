"""--lock, with real processes and the real /proc/locks."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hosts import wait_until

HOLDER = """
import fcntl, os, struct, sys
file = open(sys.argv[1], "a")
{take}
print(os.getpid(), flush=True)
sys.stdin.read()
"""
FLOCK = "fcntl.flock(file, fcntl.LOCK_EX)"
POSIX = "fcntl.lockf(file, fcntl.LOCK_EX)"
OFD = "fcntl.fcntl(file, fcntl.F_OFD_SETLKW, struct.pack('hhqqi', fcntl.F_WRLCK, 0, 0, 0, 0))"


@pytest.fixture
def lock(tmp_path):
    return tmp_path / "npu.lock"


@pytest.fixture
def start(lock):
    """Start a process that takes the lock, and prints its pid once it has it."""
    with contextlib.ExitStack() as stack:
        def start(take):
            process = stack.enter_context(subprocess.Popen(
                [sys.executable, "-c", HOLDER.format(take=take), lock], start_new_session=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            return process
        yield start


def look(host, lock, *pids, **options):
    host.adopt(*pids)
    (found,) = host.census("--lock", lock, **options)["locks"]
    return found


@pytest.mark.parametrize("take", [FLOCK, POSIX, OFD])
def test_holder_is_named_and_has_no_device_open(host, lock, start, take):
    host.xdna()
    pid = int(start(take).stdout.readline())
    found = look(host, lock, pid)
    (holder,) = found["holders"]

    assert (found["held"], found["waiters"]) == (True, [])
    assert (holder["pid"], holder["alive"], holder["devices"]) == (pid, True, [])
    assert holder["name"].startswith("python") and holder["age_seconds"] >= 0
    assert "has no device open" in host.run("census", "--lock", lock).stdout


def test_waiter(host, lock, start):
    holder = int(start(FLOCK).stdout.readline())
    waiter = start(FLOCK).pid
    wait_until(lambda: f" {waiter} " in Path("/proc/locks").read_text())
    found = look(host, lock, holder, waiter)

    assert [[p["pid"] for p in found[role]] for role in ("holders", "waiters")] == [
        [holder], [waiter]]


def test_holder_whose_recorded_pid_is_dead(host, lock, start):
    taker = start(f"{FLOCK}\nif os.fork(): os._exit(0)")
    heir = int(taker.stdout.readline())
    taker.wait()
    found = look(host, lock, heir)

    assert found["held"] is True
    assert [(p["pid"], p["alive"]) for p in found["holders"]] == [(heir, True)]


def test_holder_whose_files_are_hidden(host, lock, start):
    host.user("tts")
    pid = int(start(FLOCK).stdout.readline())
    (holder,) = look(host, lock, pid, user="tts")["holders"]

    assert (holder["pid"], holder["devices"]) == (pid, None)


def test_holder_with_a_device_open(host, lock):
    npu, process = host.xdna(), host.process("whisper", age=7200)
    lock.touch()
    process.open(npu)
    inode = lock.stat().st_ino
    process.open(lock, fdinfo=f"lock:\t1: FLOCK  ADVISORY  WRITE 9 00:01:{inode} 0 EOF\n")
    (holder,) = host.census("--lock", lock)["locks"][0]["holders"]

    assert (holder["devices"], holder["age_seconds"]) == ([npu.id], 7200)


def test_free_lock_is_neither_created_nor_opened(host, lock, start):
    assert look(host, lock)["held"] is False
    assert not lock.exists()

    pid = int(start("").stdout.readline())
    assert look(host, lock, pid)["held"] is False
    assert host.log(f"open {lock}") == []


@pytest.mark.parametrize("args", [[], ["--skip", "locks"]])
def test_held_lock_stops_validation(host, lock, start, args):
    host.xdna(), host.xrt()
    host.adopt(int(start(FLOCK).stdout.readline()))
    validation = host.census("--validate", "--lock", lock, *args)["validation"]

    assert validation["status"] == "refused" and "npu.lock" in validation["reason"]
    assert host.log("xrt-smi") == []
