import json
import os
import re
import shutil
import subprocess

from rigs.machine import NamespaceMachine

from .source import assert_deploys, assert_works, clone


def make(source, *args):
    result = subprocess.run(["make", f"-j{os.cpu_count()}", "CFLAGS=-O0", *args], cwd=source,
                            env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def assert_manual_is_whole(prefix, run):
    pages = list(prefix.glob("share/man/man?/*"))
    lint = subprocess.run(["mandoc", "-Tlint", "-Werror", *pages], capture_output=True, text=True)
    assert (lint.returncode, lint.stdout) == (0, "")

    def words(text):
        return " ".join(re.sub(".\b", "", text).split())

    reference = words(subprocess.check_output(
        ["mandoc", "-Tascii", "-Owidth=999", prefix / "share/man/man7/tts-preflight-rules.7"],
        text=True))
    for rule in json.loads(run("explain", "--json").stdout)["rules"]:
        assert words(f"{rule['id']} {'(gate)' * rule['gate']} {rule['about']}") in reference
        assert words(f"Fix: {rule['fix']}") in reference


def test_install_from_a_clone(tmp_path):
    source, prefix, stage = clone(tmp_path), tmp_path / "my prefix", tmp_path / "stage"

    def run(*args):
        return subprocess.run([prefix / "bin/tts-preflight", *args], cwd="/", text=True,
                              stdout=subprocess.PIPE)

    make(source, "run", "SCDOC=false")
    make(source, "install", f"PREFIX={prefix}")
    make(source, "install", f"DESTDIR={stage}")
    assert files(stage / "usr/local") == files(prefix)
    assert {"share/bash-completion/completions/tts-preflight",
            "share/zsh/site-functions/_tts-preflight",
            "share/fish/vendor_completions.d/tts-preflight.fish",
            "share/doc/tts-preflight/CHANGELOG.md",
            "share/tts-preflight/schemas/census.schema.json",
            "share/man/man5/tts-preflight-census.5"} <= files(prefix)
    service = (stage / "usr/local/lib/systemd/system/tts-preflight-metrics.service").read_text()
    assert '\nExecStart="/usr/local/bin/tts-preflight" census' in service

    with NamespaceMachine(tmp_path, shared=stage) as machine:
        assert_deploys(machine, "cp -r /srv/shared/usr/local /usr")

    (stage / "usr/local/share/tts-preflight/mine.json").touch()
    make(source, "uninstall", f"DESTDIR={stage}")
    assert files(stage) == {"usr/local/share/tts-preflight/mine.json"}

    shutil.rmtree(source)
    assert_works(run, prefix, tmp_path)
    assert_manual_is_whole(prefix, run)
