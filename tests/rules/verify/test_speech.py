"""Speech and its timing, from a loopback server that speaks with espeak-ng."""

import json
import socket
import time
import wave

import pytest

from hosts import GiB

from .engines import device_work, speak
from .servers import ENGINES, Speaker

KEY = "sk-0123456789/abc"


def verify(host, server, *args, **options):
    return host.report("verify", "--url", server.url, "--engine", server.engine, "--max-rtf", 1000,
                       *args, **options)


def faults(report):
    return {name: n for name, n in report.rule("verify.speech")["evidence"]["faults"].items() if n}


def message(report, rule="verify.speech"):
    return report.rule(rule)["message"]


@pytest.mark.parametrize("engine", ENGINES)
def test_sound_speech_passes(host, engine):
    with Speaker(engine, loading=1) as server:
        report = host.report("verify", "--url", server.url, "--engine", engine, "--max-rtf", 1000)
    clips = report.rule("verify.speech")["evidence"]["clips"]

    assert report.returncode == 0
    assert {f["rule"]: f["status"] for f in report["findings"]} == {
        "verify.residency": "skip", "verify.speech": "pass", "verify.words": "skip",
        "verify.realtime": "pass", "verify.started": "pass", "verify.data": "pass"}
    assert len({clip["text"] for clip in clips}) == 4
    assert all(3 < clip["seconds"] < 6 and clip["sample_rate"] == server.rate for clip in clips)
    assert [clip["streamed"] for clip in clips] == [server.streams(b) for b in server.posts()[1:5]]


@pytest.mark.parametrize("engine", sorted(set(ENGINES) - {"qwentts-legacy"}))
def test_each_fault_is_caught_in_each_request_shape(host, engine):
    capped = engine in ("qwentts", "zonos2")
    expected = {"empty": "empty", "nothing": "empty", "nan": "non-finite", "silent": "silent",
                "infinite": "non-finite", "constant": "silent", "short": "length", None: None,
                "runaway": "runaway" if capped else "length", "long": "length", "json": "error",
                "busy": "error"}
    # Use each fault twice: once buffered, and once streamed if the engine can stream.
    script = [fault for fault in expected for _ in range(2)]
    with Speaker(engine, lambda n: script[n - 1] if 0 < n <= len(script) else None,
                 cap=2500) as server:
        report = verify(host, server, "--runs", len(script), "--text", "It is a short sentence.")
    wanted = [expected[fault] for fault in script]
    if engine == "qwentts":  # it streams integers, which cannot be NaN or infinite
        wanted[script.index("nan") + 1] = wanted[script.index("infinite") + 1] = None

    assert report.returncode == 1 and report.rule("verify.speech")["fix"]
    assert [clip["fault"] for clip in report.rule("verify.speech")["evidence"]["clips"]] == wanted


@pytest.mark.parametrize("engine, status", [("qwentts", 1), ("zonos2", 1), ("kokoro", 0)])
def test_one_seed_must_repeat_where_the_profile_says_so(host, engine, status):
    with Speaker(engine, "random") as server:
        report = verify(host, server, "--runs", 1)

    assert report.returncode == status
    assert ("different audio" in message(report)) == bool(status)


def test_the_cap_is_the_one_that_the_server_tells(host):
    with Speaker("zonos2", "runaway", cap=600) as server:
        report = verify(host, server, "--runs", 1)

    assert faults(report) == {"runaway": 1} and "7.0 s, to the limit of 600" in message(report)


def test_a_runaway_is_kept_short_where_a_request_can_say_so(host):
    with Speaker("qwentts") as server:
        verify(host, server, "--runs", 2, "--text", "Hello.", "--text", "Hello there. " * 60)

    assert [body["max_new_tokens"] for body in server.posts()[1:3]] == [145, 2048]


def test_the_header_only_wav_of_a_failed_allocation(host, tmp_path):
    with Speaker("zonos2", lambda n: "empty" if n == 3 else None) as server:
        report = verify(host, server, "--keep-audio", "clips")

    assert message(report) == "1 of 4: no audio in a reply of 44 bytes"
    assert (tmp_path / "clips/speech-03.wav").stat().st_size == 44
    assert report.rule("verify.realtime")["evidence"]["real_time_factor"]["count"] == 3


def test_a_bad_warm_up_is_discarded(host):
    with Speaker("qwentts", lambda n: "silent" if n == 0 else None) as server:
        assert verify(host, server).returncode == 0


@pytest.mark.parametrize("here, there, status", [(7, 1, "fail"), (2, 1, "unknown"), (1, 1, "pass")])
def test_runaways_against_a_reference(host, here, there, status):
    def runs_away(times):
        return lambda n: "runaway" if 2 <= n < 2 + times else None

    with Speaker("zonos2", runs_away(here), cap=400) as vulkan, \
            Speaker("zonos2", runs_away(there), cap=400) as cpu:
        report = verify(host, vulkan, "--runs", 20, "--reference", cpu.url, "--text", "Hi there.")
    finding = report.rule("verify.reference")

    assert message(report).startswith(f"{here} of 20: speech that ran on")
    assert finding["status"] == status and f"{there} of 20 on the reference" in finding["message"]
    assert vulkan.posts() == cpu.posts()
    if here == 7:
        assert finding["evidence"]["p_value"] == pytest.approx(0.021798, abs=1e-5)


def test_a_reference_that_is_down_proves_nothing(host):
    with Speaker() as server, Speaker(fault="busy") as reference:
        report = verify(host, server, "--reference", reference.url, "--runs", 1)

    assert (report.returncode, report.status("verify.reference")) == (3, "unknown")


def test_ones_own_text_and_voice_and_the_audio_kept(host, tmp_path):
    texts = ['Grüße aus "Köln", 12 Grad\\.', "Добрый вечер,\nдорогие друзья."]
    with Speaker("qwentts") as server:
        report = verify(host, server, "--text", texts[0], "--text", texts[1], "--voice", "ryan",
                        "--runs", 2, "--keep-audio", "clips")
        again = host.run("verify", "--url", server.url, "--keep-audio", "clips")

    assert [(b["input"], b["voice"]) for b in server.posts()[1:3]] == [(t, "ryan") for t in texts]
    for clip in report.rule("verify.speech")["evidence"]["clips"]:
        with wave.open(str(tmp_path / clip["file"])) as file:
            assert file.getnframes() / 24000 == pytest.approx(clip["seconds"], abs=1e-3)
    assert again.returncode == 2 and "earlier run" in again.stderr


def test_a_syllabic_script_needs_longer_than_its_letters(host):
    with Speaker("generic") as server:
        said = server.samples({"input": "This takes about five seconds to say, when it is said at "
                                        "an easy pace, and no faster."}, None, 0)
        server.samples = lambda *ignored: said
        assert verify(host, server, "--text", "今天天气很好我们去公园", "--runs", 1).returncode == 0
        assert verify(host, server, "--text", "abcdefghijk", "--runs", 1).returncode == 1


def test_a_model_is_asked_for_and_never_guessed(host):
    with Speaker("inflect", models=["micro", "nano"]) as server:
        refused = verify(host, server)
        assert verify(host, server, "--speech-model", "nano", "--runs", 1).returncode == 0

    assert "answered 400: unknown model" in message(refused)
    assert "--speech-model" in refused.rule("verify.speech")["fix"]["summary"]


@pytest.mark.parametrize("fault, words, requests", [
    ("hang", "gave no answer in 1 s", 1),
    ("drip", "did not finish its answer in 1 s", 1),
    ("endless", "sent more than the limit of 256 MiB", 1),
    ("cut", "closed the connection before its answer was complete", 1),
    ("redirect", "/elsewhere, which is not followed", 1),
    ("busy", "4 of 4: the server answered 503: server_busy", 5),
    ("json", 'sent JSON in place of audio: {"audio":"UklGRg=="}', 5),
    ("html", "sent a web page in place of audio: <html>\\x1b[2JSign in", 5),
    ("mp3", "9005 bytes that are not a WAV file", 5),
    ("bad-header", "a WAV file that cannot be read", 5),
])
def test_a_broken_server_gets_a_clear_finding(host, fault, words, requests):
    with Speaker("kokoro", fault) as server:
        report = verify(host, server, "--request-timeout", 1 if "1 s" in words else 100)

    assert report.returncode == 1 and words in message(report)
    assert report.status("verify.realtime") == "skip"
    assert len(server.requests) == 1 + requests


def test_the_runs_end_when_the_server_stops_answering(host):
    with Speaker(fault=lambda n: "cut" if n == 2 else None) as server:
        report = verify(host, server, "--runs", 50)

    assert message(report).startswith("1 of 2: ") and len(server.posts()) == 3


def test_a_server_that_never_gets_healthy(host):
    with Speaker(loading=10**6) as server:
        report = verify(host, server, "--wait", 0.5)

    assert "/health answered 503: Loading model" in message(report) and server.posts() == []


def test_a_refused_connection(host):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        report = host.report("verify", "--url", f"http://127.0.0.1:{bound.getsockname()[1]}")

    assert report.returncode == 1 and "refused the connection" in message(report)


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/", "/v1/audio/speech"])
def test_a_url_as_people_paste_it(host, ending):
    with Speaker() as server:
        server.url += ending
        assert verify(host, server, "--runs", 1).returncode == 0


def test_no_proxy_is_used(host):
    with Speaker() as server, Speaker() as proxy:
        report = verify(host, server, "--runs", 1,
                        env={"http_proxy": proxy.url, "ALL_PROXY": proxy.url})

    assert report.returncode == 0 and proxy.requests == []


@pytest.mark.parametrize("content", [KEY, f"{KEY}\n", f"\ufeff{KEY} \r\n\r\n"])
def test_a_key_from_a_file(host, tmp_path, content):
    (tmp_path / "key").write_bytes(content.encode())
    with Speaker(key=KEY) as server:
        assert verify(host, server, "--api-key-file", "key", "--runs", 1).returncode == 0


def test_a_key_goes_to_its_own_server_and_is_never_printed(host):
    env = {"TTS_PREFLIGHT_API_KEY": KEY}
    with Speaker(key=KEY) as server, Speaker(key="other") as stranger:
        good = verify(host, server, "--runs", 1, "--reference", stranger.url, env=env)
        assert [r.headers["Authorization"] for r in stranger.requests] == [None]
        echoed = verify(host, stranger, env=env)

    assert good.status("verify.speech") == "pass"
    assert "answered 401: Incorrect API key: Bearer [key]" in message(echoed)
    assert KEY not in json.dumps([good, echoed]) + good.stderr + echoed.stderr


@pytest.mark.parametrize("library", ["libcurl.so.4", "libsndfile.so.1", "libkissfft-float.so.131"])
def test_a_missing_library_is_a_finding(host, library):
    host.remove_library(library)
    with Speaker() as server:
        report = verify(host, server)

    assert report.returncode == 3 and library in message(report) and server.requests == []
    assert "apt-get install" in report.rule("verify.speech")["fix"]["commands"][0]


@pytest.mark.parametrize("engine, bar", [("qwentts", 12.5), ("neutts-ryzenai", 50)])
def test_too_slow_for_the_engines_bar(host, engine, bar):
    with Speaker(engine, on_speak=lambda: time.sleep(2.2)) as server:
        report = host.report("verify", "--url", server.url, "--engine", engine, "--runs", 1,
                             "--text", "Go.")
    figures = report.rule("verify.realtime")["evidence"]

    assert (report.returncode, report.rules("fail")) == (1, {"verify.realtime"})
    assert figures["real_time_codes_per_second"] == bar > figures["codes_per_second"]["median"]
    assert figures["codes_per_second"]["median"] == pytest.approx(
        bar / figures["real_time_factor"]["median"], rel=1e-4)
    assert f"codes/s where real time is {bar}" in message(report, "verify.realtime")
    assert "waiting for" in report.stderr


def test_first_audio_is_that_of_the_streams(host):
    with Speaker("qwentts") as server:
        report = verify(host, server)
    firsts = [clip["first_audio_seconds"]
              for clip in report.rule("verify.speech")["evidence"]["clips"] if clip["streamed"]]

    assert report.rule("verify.realtime")["evidence"]["first_audio_seconds"] == pytest.approx(
        {"median": sum(firsts) / 2, "min": min(firsts), "max": max(firsts), "count": 2}, rel=1e-4)


def speak_in_trouble(reference, trouble, limit):
    """Run verify under an adverse condition. Return the report and the words expected to name it.
    """
    gpu, engine = reference.igpu, reference.process("tts-server")
    doing = [device_work(engine, gpu)]
    if trouble == "load":
        reference.load(average=45)
    elif trouble == "hot before":
        gpu.temperature(98)
        doing.append(lambda: gpu.temperature(50))
    elif trouble == "hot after":
        doing.append(lambda: gpu.temperature(98))
    else:
        doing.append(device_work(reference.llm, gpu, nanoseconds=10**12, gtt=GiB))
    report = speak(reference, engine, "--device", "igpu", "--max-rtf", limit, doing=doing)
    return report, {"load": "load average is 45", "shared": "100% busy"}.get(trouble, "at 98 C")


TROUBLES = ["load", "hot before", "hot after", "shared"]


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_timing_that_passes_under_other_load_or_heat_is_a_pass(reference, trouble):
    report, words = speak_in_trouble(reference, trouble, 1000)

    assert (report.returncode, report.status("verify.realtime")) == (0, "pass")
    assert words in message(report, "verify.realtime")
    assert report.rule("verify.realtime")["evidence"]["inconclusive"] is None


@pytest.mark.parametrize("trouble", TROUBLES)
def test_slow_timings_under_other_load_or_heat_are_inconclusive(reference, trouble):
    report, words = speak_in_trouble(reference, trouble, "0.000001")

    assert (report.returncode, report.rules("unknown")) == (3, {"verify.realtime"})
    assert message(report, "verify.realtime").startswith("inconclusive")
    assert words in message(report, "verify.realtime")
    assert report.rule("verify.realtime")["evidence"]["real_time_factor"]["count"] == 2


def test_the_engines_own_load_is_not_held_against_it(host):
    with Speaker(on_speak=lambda: host.load(average=45, cpu=90)) as server:
        report = verify(host, server, "--runs", 1)

    assert report.returncode == 0
    assert report.rule("verify.realtime")["evidence"]["interference"] is None


def test_metrics_do_not_collide_with_those_of_check(host):
    with Speaker() as server:
        lines = host.run("verify", "--url", server.url, "--runs", 1, "--max-rtf", 1000,
                         "--format", "prometheus").stdout.splitlines()

    assert 'tts_preflight_verify_proven{unit="tts-engine.service",user="root"} 1' in lines
    assert {line.split("{")[0].removeprefix("tts_preflight_") for line in lines if "{" in line} == {
        "verify_proven", "verify_timestamp_seconds", "verify_real_time_factor",
        "verify_first_audio_seconds", "verify_answer", "rule_status"}


@pytest.mark.parametrize("args, words", [
    (["--url", "127.0.0.1:8080"], "expected a URL"),
    (["--url", "file:///tmp/speech.wav"], "expected a URL"),
    (["--url", "{url}0000"], "port"),
    (["--url", "{url}/a b"], "not contain a space"),
    (["--url", "{url}/?key=hunter2"], "not contain a password or query"),
    (["--url", "http://me:hunter2@{address}"], "not contain a password or query"),
    (["--url", "{url}", "--passive"], "nothing to watch"),
    (["--url", "{url}", "--engine", "llama"], 'no "speech" route'),
    (["--url", "{url}", "--engine", "qwentts", "--speech-model", "x"], "no field for a model"),
    (["--url", "{url}", "--text", " "], "the text is empty"),
    (["--url", "{url}", "--api-key-file", "absent"], "No such file"),
    (["--url", "{url}", "--api-key-file", "two"], "only the API key"),
    (["--url", "{url}", "--keep-audio", "two"], "Not a directory"),
    (["--pid", "1", "--neighbor", "{url}"], "needs --url"),
    (["--pid", "4190000"], "no process 4190000"),
    (["--pid", "-1"], "not a process id"),
    ([], "no unit tts-engine"),
])
def test_bad_usage_sends_nothing(host, tmp_path, args, words):
    (tmp_path / "two").write_text("hunter2\nhunter2\n")
    with Speaker() as server:
        result = host.run("verify", *(arg.format(url=server.url, address=server.url[7:])
                                      for arg in args))

    assert (result.returncode, result.stdout, server.requests) == (2, "", [])
    assert words in result.stderr and len(result.stderr.splitlines()) == 1
    assert "hunter2" not in result.stderr


def test_a_measured_census_puts_its_forecast_beside_the_timing(reference):
    census = reference.census()
    census.device(reference.igpu)["measured"] = {"read_bytes_per_second": 200 * 10**9}
    with Speaker("qwentts") as server:
        report = verify(reference, server, "--census", "-", "--device", "igpu", "--runs", 1,
                        input=json.dumps(census))

    assert f"a forecast of {report['plan']['forecast']['rtf']:.2f}" in message(report,
                                                                               "verify.realtime")
