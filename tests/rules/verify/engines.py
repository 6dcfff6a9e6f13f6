"""A constructed engine process, and the ways in which it uses a device."""

import contextlib
import itertools
import threading
import time

from hosts import GiB

from .servers import Speaker


def cpu_work(process, seconds=5):
    """A function that adds to the process's CPU time at each call."""
    fields, calls = process.host.read(f"/proc/{process.pid}/stat").split(), itertools.count(1)

    def step():
        fields[13] = str(int(next(calls) * seconds * 100))
        process.write("stat", " ".join(fields))
    return step


def device_work(process, device, nanoseconds=200_000_000, gtt=2 * GiB):
    """Open the device, and return a function that adds to the process's GPU time at each call."""
    fd, calls = process.open(device, gtt=gtt), itertools.count(1)
    return lambda: process.open(device, fd, gtt=gtt, engine_ns=next(calls) * nanoseconds)


def speak(host, process, *args, doing=(), engine="generic", **options):
    """Run verify on a process. Each synthesis calls every function in `doing`."""
    with Speaker(engine, on_speak=lambda: [step() for step in doing]) as server:
        return host.report("verify", "--pid", process.pid, "--url", server.url, "--engine", engine,
                           "--runs", 2, "--max-rtf", 1000, *args, **options)


# For each active meanwhile() block, the times at which its steps began.
_rounds = {}


@contextlib.contextmanager
def meanwhile(*steps):
    """Repeat the steps in a thread. See undisturbed() for what a busy machine does to that."""
    done = threading.Event()
    times = _rounds[done] = []

    def repeat():
        while not done.wait(0.01):
            times.append(time.monotonic())
            for step in steps:
                step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        del _rounds[done]


def undisturbed(run):
    """Return run(window), from a run in which no meanwhile() thread stalled.

    A busy machine can stall such a thread for a whole window, and the constructed engine is then
    really idle. Such a run is repeated with a longer window, whatever its result was.
    """
    for window in 0.3, 1, 4, 16:
        started = time.monotonic()
        result = run(window)
        ended = time.monotonic()
        marks = [[started, *(t for t in list(times) if started < t < ended), ended]
                 for times in _rounds.values()]
        if all(b - a < window / 2 for times in marks for a, b in zip(times, times[1:])):
            break
    return result


def watch(host, process, *args, **options):
    return undisturbed(lambda window: host.report("verify", "--pid", process.pid,
                                                  "--window", window, *args, **options))


def outcome(report):
    """The exit status, and the residency finding's status and state."""
    finding = report.rule("verify.residency")
    return report.returncode, finding["status"], finding["evidence"].get("state")


WORKING, IDLE, UNSEEN = (0, "pass", "working"), (3, "unknown", "idle"), (3, "unknown", "unseen")
ON_CPU, ELSEWHERE, STOPPED = ((1, "fail", state) for state in ("cpu", "elsewhere", "stopped"))
