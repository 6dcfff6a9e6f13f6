"""Tests how much speech synthesis slows an LLM server, both a mock and the real llama-server."""

import socket
import subprocess
import time

import pytest

import models
import rigs
from hosts import wait_until

from .servers import Llm, Speaker

GENEROUS = ("--max-slowdown", 1000)
QUICK, SLOWER = (0, 0.005), (0, 0.02)


def contend(host, url, *args, fault=None, **options):
    with Speaker("generic", fault, on_speak=lambda: time.sleep(0.05)) as engine:
        report = host.report("verify", "--url", engine.url, "--engine", "generic", "--runs", 1,
                             "--max-rtf", 1000, "--neighbor", url, *args, **options)
    return report.returncode, report.rule("verify.contention")


def test_one_request_in_each_arm_and_no_prompt_twice(host):
    with Llm(lambda n: (0.3, 0.02) if n else QUICK) as llm:
        status, finding = contend(host, f"{llm.url}/v1", *GENEROUS)
    first, second = (body["messages"][0]["content"] for body in llm.posts())
    (alone,), (together,) = (finding["evidence"][arm] for arm in ("alone", "together"))

    assert (status, finding["status"]) == (0, "pass")
    assert first[:16] != second[:16] and len(first) == len(second)
    assert all(b["model"] == "tiny" and b["cache_prompt"] is False for b in llm.posts())
    assert together["overlap"] > 0.8 and together["tokens"] == 16
    assert finding["evidence"]["decode_ratio"] == pytest.approx(
        alone["tokens_per_second"] / together["tokens_per_second"], rel=1e-4)


def test_more_runs_are_interleaved(host):
    together = {1, 2, 5}
    with Llm(lambda n: (0.3, 0.02) if n in together else QUICK) as llm:
        _, finding = contend(host, llm.url, "--neighbor-runs", 3, *GENEROUS)

    assert len(llm.posts()) == 6
    assert [t["first_token_seconds"] >= 0.3 for t in finding["evidence"]["together"]] == [True] * 3


@pytest.mark.parametrize("slowed, ratio", [((1.5, 0.02), "first_token_ratio"),
                                           ((0, 0.12), "decode_ratio")])
def test_a_slowed_neighbor_fails(host, slowed, ratio):
    with Llm(lambda n: slowed if n else QUICK) as llm:
        status, finding = contend(host, llm.url)

    assert (status, finding["status"]) == (1, "fail")
    assert finding["evidence"][ratio] > finding["evidence"]["limit"] == 2


@pytest.mark.parametrize("llm, speech, words", [
    ({"fault": lambda n: "cached" if n else None}, None, "99 of a prompt's 100 tokens came from"),
    ({"fault": lambda n: "buffered"}, None, "all at once"),
    ({"pace": lambda n: SLOWER if n else (2, 0.005)}, None, "still warming up"),
    ({}, lambda n: "busy" if n > 1 else None, "the engine answered 503"),
])
def test_an_unfair_comparison_is_inconclusive(host, llm, speech, words):
    with Llm(**llm) as neighbor:
        status, finding = contend(host, neighbor.url, fault=speech)

    assert (status, finding["status"]) == (3, "unknown")
    assert finding["message"].startswith("inconclusive") and words in finding["message"]


def test_other_load_makes_it_inconclusive(host):
    host.load(average=45)
    with Llm(lambda n: (0.3, 0.02) if n else QUICK) as llm:
        status, finding = contend(host, llm.url)

    assert status == 3 and "load average is 45" in finding["message"]
    assert finding["evidence"]["decode_ratio"] > 0


@pytest.mark.parametrize("fault, words", [("hang", "gave no answer"), ("busy", "answered 503"),
                                          ("json", "streamed no token"), ("oom", "out of memory"),
                                          ("endless", "limit of 4"), ("redirect", "not followed")])
def test_a_neighbor_that_is_broken_by_itself_is_not_asked_twice(host, fault, words):
    with Llm(fault=lambda n: fault) as llm:
        status, finding = contend(host, llm.url, "--request-timeout", 2 if fault == "hang" else 60)

    assert status == 3 and words in finding["message"] and len(llm.posts()) == 1


def test_a_neighbor_that_breaks_only_beside_speech_fails(host):
    with Llm(fault=lambda n: "oom" if n else None) as llm:
        status, finding = contend(host, llm.url)

    assert status == 1 and "with a synthesis in flight" in finding["message"]


def test_an_engine_that_does_not_speak_leaves_the_neighbor_alone(host):
    with Llm() as llm:
        status, finding = contend(host, llm.url, fault="busy")

    assert (status, finding["status"], llm.posts()) == (1, "unknown", [])


def test_a_model_is_never_guessed(host):
    with Llm(models=["big", "small"]) as llm, Speaker() as engine:
        args = ["verify", "--url", engine.url, "--neighbor", llm.url]
        for result in host.run(*args), host.run(*args, "--neighbor-model", "smal"):
            assert result.returncode == 2 and "big, small" in result.stderr
        assert llm.posts() == engine.requests == []
        contend(host, llm.url, "--neighbor-model", "small")

    assert [body["model"] for body in llm.posts()] == ["small"] * 2


def test_the_neighbor_has_a_key_of_its_own(host):
    with Llm(key="k-llm") as llm:
        _, refused = contend(host, llm.url, env={"TTS_PREFLIGHT_API_KEY": "k-tts"})
        assert llm.requests[0].headers["Authorization"] is None
        contend(host, llm.url, env={"TTS_PREFLIGHT_NEIGHBOR_API_KEY": "k-llm"})

    assert "401" in refused["message"] and len(llm.posts()) == 2


@pytest.fixture
def llama_server(tmp_path_factory):
    directory, program = tmp_path_factory.mktemp("llama"), rigs.path("llama") / "bin/llama-server"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Random weights give bytes that are not UTF-8, which the grammar rules out.
    argv = [program, "-m", models.tiny_llama(directory / "tiny.gguf", width=256, blocks=2),
            "--port", str(port), "--threads", "1", "--device", "none", "--grammar",
            "root ::= [a-z]{200}"]
    with open(directory / "log", "w") as log, subprocess.Popen(
            argv, stdout=log, stderr=log, env={"HOME": str(directory)}) as process:
        try:
            wait_until(lambda: "server is listening" in (directory / "log").read_text())
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_the_real_llama_server(host, llama_server):
    _, finding = contend(host, llama_server, "--neighbor-runs", 3, *GENEROUS)
    figures = finding["evidence"]

    # Only a busy machine can leave it inconclusive.
    assert finding["status"] == "pass" or "far slower alone" in finding["message"]
    assert figures["model"] == "tiny.gguf" and figures["decode_ratio"] > 0
    assert len(figures["alone"]) == len(figures["together"]) == 3
    for trial in figures["alone"] + figures["together"]:
        assert (trial["tokens"], trial["cached_tokens"]) == (64, 0)
        assert trial["prompt_tokens"] > 300 and trial["first_token_seconds"] > 0
    assert all(trial["overlap"] > 0.8 for trial in figures["together"])
