"""Checks that every block of commands in the README is run by some test."""

import re
import subprocess

from hosts import SOURCE
from package.source import clone

from . import readme


def test_each_block_is_run():
    sections = re.split(r"^#+ (.*)\n", (SOURCE / "README.md").read_text(), flags=re.MULTILINE)
    with_commands = [heading for heading, text in zip(sections[1::2], sections[2::2])
                     if "```sh" in text]
    tests = "".join(file.read_text() for file in (SOURCE / "tests/deploy").glob("test_*.py"))

    assert [heading for heading in with_commands if f'"{heading}"' not in tests] == []


def test_the_first_commands(tmp_path):
    """Run the commands in a clone, with the packages already installed. Tests get `make -n`."""
    source = clone(tmp_path)
    said = [subprocess.run(
        command.partition("#")[0].removeprefix("sudo ") + (" -n" if "test" in command else "")
        + f" CFLAGS=-O0 DESTDIR={tmp_path}/root", shell=True, cwd=source, check=True, text=True,
        capture_output=True, env={"PATH": "/usr/sbin:/usr/bin"}).stdout
        for command in readme.commands("tts-preflight")]

    assert "No fault found" in said[0] and "pytest" in said[1]
    assert (tmp_path / "root/usr/local/bin/tts-preflight").exists()
