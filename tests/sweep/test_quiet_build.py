"""make prints a short line per step, or the commands with V=1. apt-get is quiet unless it fails."""

import os
import re
import subprocess

import pytest

from hosts import SOURCE

STEP = re.compile(r"  [A-Z]+ +\S+")
# Stands in for a compiler, a linker or a linter, and makes the file that it is asked for.
TOOL = """
while [ $# -gt 1 ]; do
    [ "$1" != -o ] || { echo '#!/bin/sh' >"$2" && chmod +x "$2"; }
    shift
done"""


@pytest.fixture
def make(tmp_path):
    def stand_in(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def make(*args, **tools):
        for name, script in tools.items():
            stand_in(name.replace("_", "-"), script)
        return subprocess.run(["make", f"BUILD={tmp_path}/build", *args], cwd=SOURCE, text=True,
                              env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
                              capture_output=True, stdin=subprocess.DEVNULL)

    for name in ("cc", "gcc", "clang", "ar", "clang-format", "clang-tidy", "shellcheck", "scdoc"):
        stand_in(name, TOOL)
    return make


def test_every_step_is_one_short_line(make, tmp_path):
    said = make("all", "mocks", "run-unit-tests", "test-fuzz", "lint", "install", "uninstall",
                "PYTHON=true", f"PREFIX={tmp_path}/prefix")
    lines = said.stdout.splitlines()

    assert said.returncode == 0, said.stderr
    assert [line for line in lines if not STEP.fullmatch(line)] == []
    assert "  CC      src/main.c" in lines
    assert {"LD", "FUZZ", "TIDY", "SCDOC", "INSTALL"} <= {line.split()[0] for line in lines}


def test_v_shows_the_command_and_s_shows_nothing(make, tmp_path):
    assert re.fullmatch(r"cc .* -c -o \S+ src/main.c\n",
                        make("V=1", f"{tmp_path}/build/src/main.o").stdout)
    assert make("-s", f"{tmp_path}/build/lib/util.o").stdout == ""


class TestDeps:
    @pytest.fixture(autouse=True)
    def on_debian(self):
        if not os.path.exists("/etc/debian_version"):
            pytest.skip("deps.sh runs apt-get only on Debian and its kin")

    def test_nothing_is_said_when_nothing_is_missing(self, make):
        said = make("deps", dpkg_query="echo installed", apt_get="exit 1")

        assert (said.returncode, said.stdout, said.stderr) == (0, "", "")

    def test_an_installation_is_one_line(self, make):
        said = make("deps", dpkg_query="exit 1", apt_get="echo Unpacking; echo Delaying >&2")

        assert (said.returncode, said.stderr) == (0, "")
        assert re.fullmatch("deps: installing with apt-get: .*libudev-dev.*\n", said.stdout)
        assert "Unpacking" in make("deps", "V=1").stdout

    def test_a_failure_shows_what_apt_said(self, make):
        said = make("deps", dpkg_query="exit 1", apt_get="echo E: No space left; exit 100")

        assert said.returncode != 0 and "E: No space left" in said.stderr
