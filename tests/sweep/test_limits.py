"""Endless, blocking and oversized input gets an error naming it, within 1 GiB of address space."""

import os
import struct
import subprocess

import pytest

from hosts import EXAMPLE, PLAIN_PROGRAM, GiB, MiB, cap_memory, run

CHECK = ["check", "--census", EXAMPLE, "--device", "igpu"]
READERS = {
    "census": (["census", "--census"], "census.json", 64),
    "diff": (["diff", EXAMPLE], "census.json", 64),
    "profile": ([*CHECK, "--engine"], "engine.json", 1),
}


def capped(*args, **options):
    return run(*args, program=PLAIN_PROGRAM, preexec_fn=cap_memory, **options)


def assert_refused(result, *words):
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    for word in words:
        assert word in result.stderr


@pytest.mark.parametrize("reader", READERS)
def test_one_byte_past_the_limit(tmp_path, reader):
    args, name, limit = READERS[reader]
    (tmp_path / name).write_bytes(b" " * (limit * MiB + 1))

    assert_refused(capped(*args, tmp_path / name), name, f"limit of {limit} MiB")


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero"),
                                  lambda path: (path.touch(), os.truncate(path, 4 * GiB))],
                         ids=["fifo", "zero", "sparse"])
@pytest.mark.parametrize("reader", READERS)
def test_file_that_waits_or_never_ends(tmp_path, reader, make):
    args, name, _ = READERS[reader]
    make(tmp_path / name)

    assert_refused(capped(*args, tmp_path / name), name)


def test_census_right_at_the_limit_is_read(tmp_path):
    (tmp_path / "census.json").write_bytes(EXAMPLE.read_bytes().ljust(64 * MiB))

    assert capped("census", "--census", tmp_path / "census.json").returncode == 0


def test_endless_standard_input():
    with subprocess.Popen(["yes", "["], stdout=subprocess.PIPE) as endless:
        assert_refused(capped("census", "--census", "-", stdin=endless.stdout), "limit of 64 MiB")


@pytest.mark.parametrize("content, words", [("[" * MiB, "depth"),
                                            ("[" + "{}," * 20 * MiB + "{}]", "limit of")],
                         ids=["deep", "wide"])
def test_small_file_that_makes_a_vast_tree(content, words):
    assert_refused(capped("census", "--census", "-", input=content), words)


def test_models_that_wait_or_never_end(tmp_path):
    fifo, vast = tmp_path / "fifo.gguf", tmp_path / "vast.gguf"
    os.mkfifo(fifo)
    vast.write_bytes(b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 2 * GiB))
    os.truncate(vast, 4 * GiB)

    for model, words in ((fifo, "not a regular file"), ("/dev/zero", "not a regular file"),
                         (vast, "limit of 1.0 GiB")):
        result = capped(*CHECK, "--model", model)
        assert result.returncode == 1 and words in " ".join(result.stdout.split())


@pytest.mark.parametrize("path", ["/proc/meminfo", "/etc/cdi/nvidia.yaml", "/etc/subuid",
                                  "/etc/containers/containers.conf", "/etc/modprobe.d/a.conf",
                                  "/usr/share/vulkan/icd.d/novel.json"])
def test_fifo_in_place_of_a_host_file(reference, path):
    reference.write(path, "")
    reference.remove(path)
    os.mkfifo(reference.path(path))

    assert len(reference.census("--user", "tts", "--timeout", 1)["devices"]) == 3
