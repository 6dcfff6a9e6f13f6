"""The source builds without a warning under other compilers, and gives the same answers.

tests/package/test_debian.py covers Debian 13's native GCC, with the warnings that need -O2.
"""

import json
import re
import subprocess

import pytest

import rigs
from hosts import EXAMPLE, PLAIN_PROGRAM, SOURCE, run

TOOLCHAINS = {
    "clang": (["CC=clang"], []),
    "arm64": (["CC=aarch64-linux-gnu-gcc", "PKG_CONFIG=aarch64-linux-gnu-pkg-config"],
              ["qemu-aarch64"]),
}
QUESTIONS = [
    ["check", "--json", "--need", "24GiB"],
    ["generate", "--print", "quadlet", "--env", "VOICE=Zoë"],
    ["generate", "--print", "quadlet", "--env", "VOICE=\x9b"],
]


def assert_same_answers(run_theirs):
    for question in QUESTIONS:
        args = [*question, "--census", EXAMPLE, "--device", "igpu"]
        theirs, ours = run_theirs(*args), run(*args)
        assert (theirs.returncode, theirs.stdout) == (ours.returncode, ours.stdout)


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_clean_build(tmp_path, name):
    def inside(*argv):
        return rigs.run_in(rigs.path("toolchain"), argv, binds=[SOURCE, tmp_path], timeout=1800)

    settings, emulator = TOOLCHAINS[name]
    built = inside("make", "-s", "-C", SOURCE, f"BUILD={tmp_path}", "CFLAGS=-O0", *settings)

    assert (built.returncode, built.stderr) == (0, "")
    assert_same_answers(lambda *args: inside(*emulator, tmp_path / "tts-preflight", *args))
    for processor, instructions in (("cortex-a72", "NEON"), ("a64fx", "SVE")) if emulator else ():
        said = inside(*emulator, "-cpu", processor, tmp_path / "tts-preflight", "census", "--json",
                      "--measure", "--device", "cpu", "--timeout", "600", "--skip", "vulkan")
        measured = json.loads(said.stdout)["host"]["measured"]
        assert measured["instructions"] == instructions and measured["read_bytes_per_second"] > 0


def test_program_is_hardened():
    elf = subprocess.run(["readelf", "-Wdls", PLAIN_PROGRAM], capture_output=True, text=True).stdout

    for sign in (r"Flags:.* PIE", "BIND_NOW", "GNU_RELRO", r"GNU_STACK.* RW ", "__stack_chk_fail",
                 r"printf_chk"):
        assert re.search(sign, elf), sign
