"""Checks the system calls that census and check make."""

import re

import pytest

from hosts import PLAIN_PROGRAM

CHANGES = re.compile(r"\b(creat|mkdir|mknod|link|symlink|rename|unlink|rmdir|chmod|fchmod|chown|"
                     r"fchown|truncate|setxattr)(at2?)?\(|O_CREAT|O_TRUNC|O_WRONLY|O_RDWR")


@pytest.fixture(params=["census", "check"])
def trace(request, reference):
    """Run the command with lavapipe, a real driver, beside the mocks, and return the calls."""
    reference.program("strace")
    reference.lavapipe()

    def trace(*args):
        result = reference.run("-f", "-o", "trace", PLAIN_PROGRAM, request.param, "--user", "tts",
                               "--timeout", 60, *args, program="/usr/bin/strace")
        assert result.returncode == 0, result.stdout + result.stderr
        return (reference.directory / "trace").read_text().splitlines()
    return trace


def test_nothing_is_written_connected_to_or_locked(reference, trace):
    lock = reference.write("/run/npu.lock", "")
    calls = trace("--lock", lock)
    changed = {path for call in calls if CHANGES.search(call)
               for path in re.findall(r'"(.*?)"', call)}
    scratch = {path for path in changed if path.startswith("/tmp/tts-preflight.")}

    changed -= {"/dev/udmabuf"}  # a recent lavapipe tries to open it
    assert {path for path in changed - scratch if not path.startswith("/.mock/")} == {
        "/dev/dri/renderD129", "/dev/accel/accel0"}
    assert scratch and not any(reference.path(path).exists() for path in scratch)
    assert [call for call in calls if re.search(r"AF_INET|AF_PACKET|\bflock\(|_SETLK", call)] == []
    # The C library looks for a name service cache.
    assert [call for call in calls if " connect(" in call and "/nscd/" not in call] == []


def test_sleeping_devices_stay_unopened(reference, trace):
    def opened():
        return {path for call in trace() for path in re.findall(r'open\w*\(.*?"(.*?)"', call)
                if re.search(r"^/dev/(dri|accel|nvidia|kfd)|/config$|_icd.*\.so$", path)}

    assert {"/dev/dri/renderD129", "/dev/accel/accel0"} < opened()
    for device in (reference.dgpu, reference.igpu, reference.npu):
        device.sleep()
    assert opened() == set()
