"""A full disk, a closed pipe or a signal while writing leaves the old files whole."""

import os
import shutil
import signal
import subprocess

import pytest

from hosts import EXAMPLE, PLAIN_PROGRAM, run

GENERATE = ["generate", "--census", EXAMPLE, "--output-dir", "out", "--device"]
CENSUS = ["census", "--census", EXAMPLE, "--output", "out/census", "--format"]
WRITERS = {"generate": ([*GENERATE, "nvidia"], [*GENERATE, "igpu", "--access", "acl"]),
           "output": ([*CENSUS, "text"], [*CENSUS, "json"])}

# Mounts a small file system over out/, fills it, and brings back what is left there.
ON_A_FULL_DISK = """
    mkdir old left && cp -a out/. old && mount -t tmpfs -o size=1m tmpfs out && cp -a old/. out &&
        { cat /dev/zero >out/filler 2>/dev/null; truncate -s "-$0" out/filler; } || exit 125
    "$@"
    status=$?
    rm out/filler && cp -a out/. left && exit $status
"""


def contents(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


class Rewrite:
    """A directory with one run's files, and a command that would replace them."""

    def __init__(self, directory, first, second):
        self.directory, self.first, self.second = directory, first, second
        self.new = self.written_by(second)
        self.old = self.written_by(first)

    def written_by(self, args):
        shutil.rmtree(self.directory / "out", ignore_errors=True)
        (self.directory / "out").mkdir()
        assert run(*args, cwd=self.directory).returncode == 0
        return contents(self.directory / "out")

    def under(self, *wrapper):
        return subprocess.run([*wrapper, PLAIN_PROGRAM, *self.second], cwd=self.directory,
                              capture_output=True, text=True, timeout=120)

    def interrupted(self, name):
        """Yield what is left after that signal at each call that writes."""
        for call in ("write", "fsync", "/^rename"):
            for nth in range(1, 100):
                self.written_by(self.first)
                if self.under("strace", "-o", os.devnull, "-e",
                              f"inject={call}:signal={name}:when={nth}").returncode == 0:
                    break
                yield contents(self.directory / "out")
            assert 1 < nth < 99


@pytest.fixture(params=WRITERS)
def rewrite(request, tmp_path):
    return Rewrite(tmp_path, *WRITERS[request.param])


@pytest.mark.parametrize("room", ["0", "4096"])
def test_full_disk(rewrite, tmp_path, room):
    result = rewrite.under("unshare", "--mount", "sh", "-c", ON_A_FULL_DISK, room)

    assert result.returncode == 2 and "No space left on device" in result.stderr
    assert contents(tmp_path / "left") == rewrite.old


def test_terminated_run_leaves_all_or_none(rewrite):
    for left in rewrite.interrupted("TERM"):
        assert left in (rewrite.old, {**rewrite.old, **rewrite.new})


def test_killed_run_leaves_whole_files_and_can_be_repeated(rewrite):
    for left in rewrite.interrupted("KILL"):
        for name, old in rewrite.old.items():
            assert left[name] in (old, rewrite.new.get(name))
        assert rewrite.under().returncode == 0


@pytest.mark.parametrize("args", [["census", "--census", EXAMPLE], ["--help"], ["explain"],
                                  ["check", "--census", EXAMPLE, "--json"], ["check", "--help"],
                                  ["generate", "--census", EXAMPLE, "--device", "igpu", "--print",
                                   "udev"]])
def test_lost_output_is_never_a_success(args):
    with open("/dev/full", "w") as full:
        result = run(*args, stdout=full)
    assert result.returncode == 2 and "No space left on device" in result.stderr

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        assert run(*args, stdout=closed).returncode == -signal.SIGPIPE
        assert run(*args, stdout=closed, restore_signals=False).returncode == 2


def test_output_to_dev_stdout_adds_to_a_log(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as appending:
        run("census", "--census", EXAMPLE, "--output", "/dev/stdout", stdout=appending)

    assert log.read_text().startswith("earlier\n0000:01:00.0")
