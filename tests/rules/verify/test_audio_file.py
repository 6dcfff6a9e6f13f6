"""Tests verify --audio, and how a transcript affects the result for a doubtful clip."""

import math
import random

import pytest

from hosts import Report, run

from .servers import espeak
from .test_listening import DOUBTS, RATE, TEXT, as_wav, noise
from .test_words import Transcriber


def judge(tmp_path, samples, *args):
    (tmp_path / "clip.wav").write_bytes(as_wav(samples))
    return Report(run("verify", "--json", "--audio", "clip.wav", *args, cwd=tmp_path))


@pytest.mark.parametrize("args", [[], ["--text", TEXT]])
def test_speech_passes_and_nothing_is_said_of_a_server(tmp_path, args):
    report = judge(tmp_path, espeak(TEXT, RATE), *args)

    assert (report.returncode, report.status("verify.speech")) == (0, "pass")
    assert {f["rule"] for f in report["findings"]} == {"verify.speech", "verify.words"}


@pytest.mark.parametrize("samples, args, fault", [
    (lambda: [0] * RATE, [], "silent"), (lambda: noise(3 * RATE, 2000), [], "noise"),
    (lambda: espeak("Oh.", RATE), ["--text", TEXT], "length")])
def test_a_fault_fails(tmp_path, samples, args, fault):
    report = judge(tmp_path, samples(), *args)

    assert report.returncode == 1
    assert report.rule("verify.speech")["evidence"]["clips"][0]["fault"] == fault


@pytest.mark.parametrize("name, suspected", [("GeForce GTX 1660 Ti", True), ("RTX 3090", False)])
def test_half_precision_is_a_suspect_for_silence_on_some_cards(host, name, suspected):
    host.nvidia(name=f"NVIDIA {name}")
    host.write("/clip.wav", as_wav([0] * RATE))
    finding = host.report("verify", "--audio", "/clip.wav").rule("verify.speech")

    assert ("float32" in finding["fix"]["summary"]) == suspected


@pytest.mark.parametrize("heard, status", [(TEXT, 0), (TEXT.rpartition(" ")[0], 3)])
def test_only_a_correct_transcript_settles_a_doubt(tmp_path, heard, status):
    doubtful = DOUBTS["unclean"][1](espeak(TEXT, RATE))
    with Transcriber([heard]) as transcriber:
        report = judge(tmp_path, doubtful, "--text", TEXT, "--transcriber", transcriber.url)

    assert (report.returncode, report.status("verify.words")) == (status, "pass")


@pytest.mark.parametrize("milliseconds, clicks", [(0.1, True), (4, False)])
def test_a_burst_that_rings_like_a_plosive_is_no_click(tmp_path, milliseconds, clicks):
    samples, length = list(espeak(TEXT, RATE)), int(RATE * milliseconds / 1000)
    draw = random.Random(1)
    for start in range(RATE // 4, len(samples) - RATE // 4, RATE // 2):
        samples[start - 400:start + 400] = [0] * 800
        for i in range(length):
            samples[start + i] = draw.choice([-1, 1]) * 8000 * math.exp(-i / length)
    (clip,) = judge(tmp_path, samples).rule("verify.speech")["evidence"]["clips"]

    assert (clip["heard"]["clicks"] >= 5) == clicks


@pytest.mark.parametrize("content, args, said", [
    (None, [], "No such file"), (b"", [], "is empty"), (b"hello" * 99, [], "cannot be read as"),
    (b"RIFF", ["--url", "http://127.0.0.1:1"], "cannot be used together"),
    (b"RIFF", ["--transcriber", "http://127.0.0.1:1"], "needs --text")])
def test_bad_usage(tmp_path, content, args, said):
    if content is not None:
        (tmp_path / "clip").write_bytes(content)
    result = run("verify", "--audio", tmp_path / "clip", *args)

    assert result.returncode == 2 and said in result.stderr and result.stderr.count("\n") == 1
