"""A full disk, a closed pipe or a signal while writing leaves the old files intact."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from hosts import EXAMPLE, PLAIN_PROGRAM, run
from release.interface import RECORDED

GENERATE = ["generate", "--census", EXAMPLE, "--output-dir", "out", "--device"]
CENSUS = ["census", "--census", EXAMPLE, "--output", "out/census", "--format"]
WRITERS = {"generate": ([*GENERATE, "nvidia"], [*GENERATE, "igpu", "--access", "acl"]),
           "output": ([*CENSUS, "text"], [*CENSUS, "json"])}

# Mounts a small file system over out/, fills it, and afterwards copies the remaining files out.
ON_A_FULL_DISK = """
    mkdir old left && cp -a out/. old && mount -t tmpfs -o size=1m tmpfs out && cp -a old/. out &&
        { cat /dev/zero >out/filler 2>/dev/null; truncate -s "-$0" out/filler; } || exit 125
    "$@"
    status=$?
    rm out/filler && cp -a out/. left && exit $status
"""


def contents(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def restore_release(directory):
    shutil.rmtree(directory)
    shutil.copytree(RECORDED / "generated/vulkan", directory)
    return contents(directory)


def try_install(directory):
    """Run out/install.sh with no program that could change anything. Returns its errors."""
    tools = directory / "tools"
    if not tools.exists():
        tools.mkdir()
        for name in ("dirname", "cut"):
            (tools / name).symlink_to(shutil.which(name))
        (tools / "id").symlink_to(shutil.which("true"))
    result = subprocess.run(["/bin/sh", directory / "out/install.sh"], env={"PATH": tools},
                            capture_output=True, text=True, timeout=120)
    assert result.returncode
    return result.stderr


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
        """Send the signal at each writing system call in turn, and yield the files that remain."""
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
        assert contents(rewrite.directory / "out") == rewrite.new


@pytest.mark.parametrize("first", ["this version", "the release"])
def test_a_mix_of_old_and_new_files_is_not_installed(tmp_path, first):
    rewrite = Rewrite(tmp_path, *WRITERS["generate"])
    if first == "the release":
        rewrite.written_by = lambda args: restore_release(tmp_path / "out")
        rewrite.old = rewrite.written_by(None)
    mixes = 0

    for left in rewrite.interrupted("KILL"):
        files = {name: left[name] for name in {*rewrite.old, *rewrite.new} if name in left}
        if files not in (rewrite.old, rewrite.new):
            mixes += 1
            assert "generate did not finish" in try_install(tmp_path)
    assert mixes
    assert rewrite.under().returncode == 0
    assert "generate did not finish" not in try_install(tmp_path)


def test_what_a_killed_run_wrote_does_not_count_as_edited(tmp_path):
    rewrite = Rewrite(tmp_path, [*GENERATE, "nvidia", "--engine", "inflect"],
                      [*GENERATE, "igpu", "--access", "acl"])
    third = [*GENERATE, "igpu", "--port", "9000"]
    expected = rewrite.written_by(third)

    for _ in rewrite.interrupted("KILL"):
        assert run(*third, cwd=tmp_path, program=PLAIN_PROGRAM).returncode == 0
        assert contents(tmp_path / "out") == expected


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


def test_writers_side_by_side_leave_each_others_drafts_alone(tmp_path):
    (tmp_path / "out").mkdir()
    # This writer stops after writing its temporary file, until it receives SIGCONT.
    slow = subprocess.Popen(["strace", "-o", os.devnull, "-e", "inject=fsync:signal=STOP",
                             PLAIN_PROGRAM, *CENSUS, "json"], cwd=tmp_path, start_new_session=True)
    while slow.poll() is None and not any(f.stat().st_size for f in (tmp_path / "out").iterdir()):
        time.sleep(0.01)
    quick = run(*CENSUS, "text", cwd=tmp_path)
    while slow.poll() is None:
        os.killpg(slow.pid, signal.SIGCONT)
        time.sleep(0.01)

    assert (quick.returncode, slow.returncode) == (0, 0)
    assert list(contents(tmp_path / "out")) == ["census"]
