"""Tests try --reference cpu on a stand-in engine, and when a difference counts as significant."""

import sys

import pytest

import models
from hosts import SOURCE, Report, run

from .servers import Speaker, espeak
from .test_words import SENTENCE, Transcriber


@pytest.fixture
def try_stand_in(tmp_path):
    espeak("Ready.", 24000)
    program = tmp_path / "tts-server"
    program.write_text(f'#!/bin/sh\ncd {SOURCE}/tests\n'
                       f'echo $GGML_BACKEND "$@" >{tmp_path}/last-start\n'
                       f'exec {sys.executable} -Bm rules.verify.stand_in "$@"\n')
    program.chmod(0o755)
    talker, codec = models.qwentts(tmp_path)

    def tried(*variables, args=()):
        return Report(run(
            "try", "--json", "--reference", "cpu", "--runtime", "none", "--rootful", "--backend",
            "cpu", "--entrypoint", program, "--model", talker, "--model", codec, "--need", "256MiB",
            "--max-rtf", 1000, "--text", "Hello there.", "--env", "GGML_BACKEND=Vulkan0",
            *(word for variable in variables for word in ("--env", variable)), *args, timeout=600))
    return tried


def test_an_engine_that_runs_away_in_a_third_of_its_requests(try_stand_in):
    report = try_stand_in("FAULT=runaway")
    finding = report.rule("verify.reference")

    assert (report.returncode, finding["status"]) == (1, "fail")
    assert finding["message"].startswith(
        "8 of 24 syntheses fail here, and 0 of 24 on the CPU (runaways 8 against 0) (p = 0.0019)")


def test_too_few_runs_cannot_tell(try_stand_in):
    finding = try_stand_in("FAULT=silent", args=("--runs", 3)).rule("verify.reference")

    assert finding["status"] == "unknown" and "silence 1 against 0" in finding["message"]
    assert "chance could explain in 3 runs" in finding["message"]


def test_a_fault_on_both_is_not_the_backends(try_stand_in):
    report = try_stand_in("FAULT=silent", "ALWAYS=1", args=("--runs", 3))

    assert (report.status("verify.speech"), report.status("verify.reference")) == ("fail", "pass")


def test_two_healthy_copies_and_their_audio(try_stand_in, tmp_path):
    report = try_stand_in(args=("--runs", 1, "--keep-audio", tmp_path / "audio"))

    assert report.status("verify.reference") == "pass"
    assert {"speech-01.wav", "reference-01.wav"} < {f.name for f in tmp_path.glob("audio/*")}


def test_a_copy_that_does_not_start_on_the_cpu_proves_nothing(try_stand_in):
    report = try_stand_in("FAULT=needs-gpu", args=("--runs", 1))
    finding = report.rule("verify.reference")

    assert finding["status"] == "unknown" and "libcuda.so.1" in finding["message"]
    assert report.status("verify.speech") == "pass" and not report["proven"]


def test_verify_starts_no_copy():
    result = run("verify", "--url", "http://127.0.0.1:1", "--reference", "cpu")

    assert result.returncode == 2 and "works only with try" in result.stderr


def compare(host, fault, runs, *args):
    with Speaker("generic", fault) as engine, Speaker("generic") as reference:
        return host.report("verify", "--url", engine.url, "--reference", reference.url, "--runs",
                           runs, "--text", SENTENCE, "--max-rtf", 1000, *args
                           ).rule("verify.reference")


@pytest.mark.parametrize("runs, status", [(8, "fail"), (4, "unknown")])
def test_speech_that_is_always_longer(host, runs, status):
    finding = compare(host, "slow", runs)

    assert finding["status"] == status and "1.30 times as long" in finding["message"]


@pytest.mark.parametrize("wrong, status", [(7, "fail"), (3, "unknown"), (0, "pass")])
def test_words_that_are_heard_worse(host, wrong, status):
    garbled = SENTENCE.replace("green boxes", "queen foxes")
    with Transcriber([garbled] * wrong + [SENTENCE] * (14 - wrong)) as transcriber:
        finding = compare(host, None, 7, "--transcriber", transcriber.url)

    assert finding["status"] == status and "wrong here, and 0% there" in finding["message"]


def test_a_silent_reference_shows_nothing(host):
    with Speaker("generic") as engine, Speaker("generic", "silent") as reference:
        report = host.report("verify", "--url", engine.url, "--reference", reference.url,
                             "--runs", 1)
        itself = host.run("verify", "--url", engine.url, "--reference", f"{engine.url}/")

    assert (report.status("verify.reference"), report.returncode) == ("unknown", 3)
    assert itself.returncode == 2 and "own URL" in itself.stderr


@pytest.mark.parametrize("entrypoint, words, status", [
    ("/usr/bin/env", "GGML_BACKEND=Vulkan0 {} --gpu 0 --port 1", "pass"),
    ("/bin/sh", "-c 'GGML_BACKEND=Vulkan0 exec {} \"$@\"' sh --port 1", "unknown")])
def test_a_wrapped_command_is_moved_or_refused(try_stand_in, tmp_path, entrypoint, words, status):
    report = try_stand_in(args=(
        "--runs", 1, "--entrypoint", entrypoint, "--exec", words.format(tmp_path / "tts-server")))

    assert report.status("verify.reference") == status
    if status == "pass":
        assert (tmp_path / "last-start").read_text().startswith("CPU --port ")
    else:
        assert "inside a shell script" in report.rule("verify.reference")["message"]
