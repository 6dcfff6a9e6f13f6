"""Tests the real wyoming-piper with a real Whisper transcriber, in an isolated network namespace.
"""

import contextlib
import json
import subprocess

import pytest

import rigs
from hosts import PROGRAM, run, wait_until
from hosts.results import Report

pytestmark = pytest.mark.xdist_group("whisper")

VOICE = "en_US-ljspeech-medium"
PIPER, MIXED_UP_PIPER, WHISPER = (f"tcp://127.0.0.1:{port}" for port in (10200, 10201, 10300))


def mixed_up_voice(rig, directory):
    """The same model with the ids of its vowels rotated, as a wrong .onnx.json would have them."""
    settings = json.loads((rig / f"voice/{VOICE}.onnx.json").read_text())
    ids, vowels = settings["phoneme_id_map"], "iɑɪɔɛuæoʌeə"
    ids.update(zip(vowels, [ids[vowel] for vowel in vowels[1:] + vowels[0]]))
    (directory / f"{VOICE}.onnx.json").write_text(json.dumps(settings))
    (directory / f"{VOICE}.onnx").symlink_to(rig / f"voice/{VOICE}.onnx")
    return directory


class Daemons(contextlib.ExitStack):
    def __init__(self, directory):
        super().__init__()
        self.directory, self.logs, self.enter = directory, [], []

    def start(self, *argv):
        log = self.directory / f"{len(self.logs)}.log"
        process = self.enter_context(subprocess.Popen(
            [*self.enter, *argv], stdout=self.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
            env={"HOME": str(self.directory), "PATH": "/usr/sbin:/usr/bin"}))
        self.callback(process.kill)
        self.logs.append((process, log))
        return process

    def wait(self):
        for process, log in self.logs:
            wait_until(lambda: "Ready" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()

    def verify(self, *args):
        return Report(run(*self.enter[1:], PROGRAM, "verify", "--json", "--max-rtf", 1000,
                          "--wait", 60, "--transcriber", WHISPER, *args, program=self.enter[0],
                          timeout=600))


@pytest.fixture(scope="module")
def daemons(tmp_path_factory):
    rig, directory = rigs.path("whisper"), tmp_path_factory.mktemp("whisper")
    piper = [rig / "bin/python", "-m", "wyoming_piper", "--voice", VOICE]
    with Daemons(directory) as daemons:
        namespace = daemons.start("unshare", "--net", "sh", "-ec",
                                  "ip link set lo up; echo Ready; exec sleep infinity")
        daemons.wait()
        daemons.enter = ["/usr/bin/nsenter", "--net", "--target", str(namespace.pid)]
        daemons.piper = daemons.start(*piper, "--uri", PIPER, "--data-dir", rig / "voice")
        daemons.start(*piper, "--uri", MIXED_UP_PIPER, "--data-dir", mixed_up_voice(rig, directory))
        daemons.start(rig / "bin/python", "-m", "wyoming_faster_whisper", "--uri", WHISPER,
                      "--model", rig / "model", "--data-dir", directory, "--local-files-only",
                      "--compute-type", "int8", "--cpu-threads", "1")
        daemons.wait()
        yield daemons


def test_piper_is_proven(daemons):
    report = daemons.verify("--engine", "piper", "--url", PIPER, "--pid", daemons.piper.pid)

    assert report.rules("pass") == {"verify.residency", "verify.speech", "verify.words",
                                    "verify.realtime", "verify.started", "verify.code",
                                    "verify.data", "verify.memory"}, report["findings"]
    assert report.returncode == 0
    assert len(report.rule("verify.words")["evidence"]["sentences"]) == 4


def test_piper_fails_when_it_says_something_else(daemons):
    report = daemons.verify("--url", MIXED_UP_PIPER, "--runs", 2)

    assert (report.returncode, report.status("verify.words")) == (1, "fail"), report["findings"]
