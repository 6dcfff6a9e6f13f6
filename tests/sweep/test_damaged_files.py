"""Damages each file that a probe reads in turn, on hosts that have a real problem.

The damage may turn a failure into "unknown", but never into a pass.
"""

import contextlib
import fnmatch
import random

import pytest

from hosts import GiB, MiB

DAMAGES = {
    "missing": None,
    "empty": b"",
    "garbage": bytes(random.Random(1).choices(range(1, 256), k=300)),
    "absurd": b"18446744073709551615\n",
    "huge": b"9" * 2 * MiB,
    "unreadable": None,
}
# Libraries read these without open(), so the kernel mock does not log them.
UNLOGGED = ["sys/devices/**/uevent", "sys/devices/system/cpu/online", "run/udev/data/*",
            "etc/passwd", "etc/group", "usr/share/vulkan/icd.d/*"]
# A real host may lack these files, so their absence does not count as damage.
OPTIONAL = {"/sys/module/ttm/parameters/pages_limit": ["missing"]}


def short_of_ram(host):
    host.user("tts", groups=["render"], manager_groups=[], linger=False, subids=0)
    return ["--device", "igpu", "--need", "24GiB"], "*"


def short_of_gtt(host):
    host.igpu.write("mem_info_gtt_used", 115000 * MiB)
    return ["--device", "igpu", "--need", "8GiB"], "*/mem_info_*"


def short_of_ttm(host):
    host.write("/sys/module/ttm/parameters/pages_limit", f"{20 * GiB // 4096}\n")
    return ["--device", "igpu", "--need", "8GiB"], "/sys/module/*"


def stale_nvidia(host):
    host.cdi(host.dgpu, driver_version="550.54.14")
    return ["--device", "nvidia", "--need", "30GiB"], "*nvidia*"


def locked_out_of_the_npu(host):
    host.user("tts", groups=[])
    return ["--engine", "generic", "--device", "npu", "--need", "24GiB"], "*/0000:c6:00.1/*"


def files_read(host):
    opened = {line[5:] for line in host.log("open /")}
    found = {f"/{file.relative_to(host.root)}"
             for glob in UNLOGGED for file in host.root.glob(glob)}
    return sorted(path for path in opened | found
                  if not path.startswith(("/dev/", "/.")) and host.path(path).is_file())


@contextlib.contextmanager
def damaged(host, path, damage):
    file, spare = host.path(path), host.path("/.spare")
    file.rename(spare)
    if damage != "missing":
        host.write(path, DAMAGES[damage] or b"", mode=0 if damage == "unreadable" else 0o644)
    yield
    spare.replace(file)


def false_comfort(report, truth):
    """List the ways in which a report is more optimistic than the report on the undamaged host."""
    if report["plan"]["device"] != truth["plan"]["device"]:
        return [] if report["verdict"] == "not-ready" else ["ready on another device"]
    wrong = [rule for rule in truth.rules("fail") if report.status(rule) == "pass"]
    if (report["plan"]["headroom_bytes"] or 0) > truth["plan"]["headroom_bytes"]:
        wrong.append("more headroom")
    return wrong


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("sicken", [short_of_ram, short_of_gtt, short_of_ttm, stale_nvidia,
                                    locked_out_of_the_npu])
def test_damage_never_makes_a_pass(reference, sicken, damage):
    args, glob = sicken(reference)
    args += ["--timeout", 60]
    truth = reference.check(*args, user="tts")
    paths = [path for path in fnmatch.filter(files_read(reference), glob)
             if damage not in OPTIONAL.get(path, ())]
    wrong = {}

    assert truth.status("memory.fit") == "fail" and paths
    for path in paths:
        with damaged(reference, path, damage):
            report = reference.check(*args, user="tts")
        assert report.returncode in (0, 1), path
        wrong[path] = false_comfort(report, truth)
    assert {path: what for path, what in wrong.items() if what} == {}


@pytest.mark.parametrize("name", ["igpu", "dgpu", "npu"])
def test_device_that_vanishes_in_the_middle(reference, name):
    device = getattr(reference, name)
    args = ["--engine", "generic", "--device", device.id, "--need", "30GiB", "--timeout", 60]
    truth = reference.check(*args)
    moments = ["/proc/meminfo", *{line[5:] for line in reference.log("open") if device.id in line}]

    for path in moments:
        with reference.vanishing(device.syspath, on_opening=path):
            report = reference.check(*args)
        assert report.returncode in (0, 1), path
        assert false_comfort(report, truth) == [], path
