"""Tests verify against mock Wyoming servers, both working and broken."""

import array
import itertools
import json
import socket
import socketserver
import threading
import time
import wave

import pytest

from hosts import PLAIN_PROGRAM, MiB
from hosts.root import cap_memory

from .engines import ON_CPU, WORKING, cpu_work, device_work, outcome
from .servers import Llm, Speaker, espeak
from .test_unit import UNITS, start
from .wyoming import (FORMAT, RATE, WyomingSpeaker, WyomingTranscriber, audio, chunks, event,
                      pcm_of)

START = event("audio-start", FORMAT)
SENTENCE = "It is a short sentence."


def verify(host, url, *args, **options):
    return host.report("verify", "--url", url, "--max-rtf", 1000, *args, **options)


def message(report):
    return report.rule("verify.speech")["message"]


def clips(report):
    return report.rule("verify.speech")["evidence"]["clips"]


@pytest.mark.parametrize("engine", [None, "piper", "qwentts", "llama"])
def test_a_tcp_url_works_with_any_profile(host, engine):
    with WyomingSpeaker() as server:
        report = verify(host, server.url, *(["--engine", engine] if engine else []))
    timing = report.rule("verify.realtime")

    assert report.returncode == 0 and report["plan"]["engine"] == (engine or "generic")
    assert [(clip["sample_rate"], clip["streamed"]) for clip in clips(report)] == [(RATE, True)] * 4
    assert [list(data) for data in server.asked("synthesize")] == [["text"]] * 5
    assert "codes" not in timing["message"] and timing["evidence"]["codes_per_second"]["count"] == 0


def test_an_http_url_works_with_a_wyoming_profile(host):
    with Speaker("generic") as server:
        assert verify(host, server.url, "--engine", "piper", "--runs", 1).returncode == 0


def test_wyoming_needs_no_libcurl(host):
    host.remove_library("libcurl.so.4")
    with WyomingSpeaker() as server:
        assert verify(host, f"{server.url}/", "--runs", 1).returncode == 0


def test_a_voice_is_sent_when_one_is_given_and_a_key_never(host):
    with WyomingSpeaker() as server:
        verify(host, server.url, "--runs", 1, "--voice", "two", "--text", 'Grüße,\n"Köln".',
               env={"TTS_PREFLIGHT_API_KEY": "secret"})

    assert server.asked("synthesize") == [{"text": 'Grüße,\n"Köln".', "voice": {"name": "two"}}] * 2
    assert "secret" not in repr(server.events)


def in_the_header(pcm):
    line = json.dumps({"type": "audio-chunk", "data": FORMAT, "payload_length": len(pcm)})
    return line.encode() + b"\n" + pcm + b'{"type":"audio-stop"}\n'


def widened(pcm, width, channels):
    frames = ((bytes(width - 2) + pcm[at:at + 2]) * channels for at in range(0, len(pcm), 2))
    return audio(b"".join(frames), {"rate": RATE, "width": width, "channels": channels})


def in_small_pieces(pcm):
    whole = audio(pcm)
    return (whole[at:at + 61] for at in range(0, len(whole), 61))


@pytest.mark.parametrize("framing", [
    audio, in_the_header, in_small_pieces,
    pytest.param(lambda pcm: audio(pcm, size=1001), id="split samples"),
    pytest.param(lambda pcm: event("news", {"a": 1}, b"\n{") + audio(pcm), id="unknown event"),
    pytest.param(lambda pcm: widened(pcm, 2, 2), id="stereo"),
    pytest.param(lambda pcm: widened(pcm, 4, 1), id="32 bits"),
])
def test_the_samples_arrive_unchanged(host, tmp_path, framing):
    with WyomingSpeaker(lambda data: framing(pcm_of(data))) as server:
        report = verify(host, server.url, "--runs", 1, "--text", SENTENCE, "--keep-audio", "clips")

    assert report.returncode == 0
    with wave.open(str(tmp_path / "clips/speech-01.wav")) as file:
        assert file.getframerate() == RATE
        assert array.array("h", file.readframes(10**7)) == espeak(SENTENCE, RATE)


@pytest.mark.parametrize("reply, fault", [
    (event("audio-stop"), "empty"),
    (audio(bytes(4 * RATE)), "silent"),
    ([event("error", {"text": "no such voice\x1b[2J"}), "close"], "error"),
], ids=["empty", "silent", "error"])
def test_faulty_speech_is_counted_as_it_is_over_http(host, reply, fault):
    with WyomingSpeaker(lambda data: reply) as server:
        report = verify(host, server.url)

    assert report.returncode == 1 and [clip["fault"] for clip in clips(report)] == [fault] * 4
    assert fault != "error" or message(report).endswith("an error: no such voice\\x1b[2J")


def drip():
    while True:
        time.sleep(0.05)
        yield chunks(bytes(2))


NOISE = bytes(range(1, 256)) * 8
BROKEN = {
    "hangs": (lambda: [], "gave no answer in 3 s"),
    "drips": (drip, "did not finish its answer in 3 s"),
    "stalls in a payload": (lambda: [event("audio-chunk", FORMAT, bytes(10), payload_length=99)],
                            "in 3 s: 89 bytes that it announced never arrived"),
    "closes early": (lambda: [START, chunks(NOISE), "close"], "before its answer was complete"),
    "closes in a payload": (lambda: [event("audio-chunk", FORMAT, payload_length=7), "close"],
                            "7 bytes that it announced never arrived"),
    "understates a payload": (
        lambda: [START, event("audio-chunk", FORMAT, NOISE, payload_length=100)],
        "not an event after event 2, so one of its lengths is probably wrong"),
    "overstates a payload": (
        lambda: [START, event("audio-chunk", FORMAT, NOISE, payload_length=2050), audio(NOISE)],
        "one of its lengths is probably wrong"),
    "understates its data": (lambda: [event("audio-start", FORMAT, data_length=5)],
                             "its data_length is probably wrong"),
    "announces a huge payload": (lambda: [event("audio-chunk", payload_length=2**63 - 1)],
                                 "over the limit of 64"),
    "announces huge data": (lambda: [event("audio-start", data_length=MiB + 1)],
                            "data_length of 1048577 bytes, over the limit of 1"),
    "gives a negative length": (lambda: [event("audio-chunk", payload_length=-5)],
                                "payload_length that is not a number of bytes"),
    "gives a length as text": (lambda: [event("audio-chunk", data_length="5")],
                               "data_length that is not a number of bytes"),
    "floods with audio": (lambda: itertools.repeat(event("audio-chunk", FORMAT, bytes(MiB))),
                          "more than the limit of 256 MiB"),
    "floods with events": (lambda: itertools.repeat(event("ping") * 1000),
                           "more than the limit of 100000 events"),
    "sends an endless line": (lambda: itertools.chain([b'{"a":"'], itertools.repeat(b"a" * 9999)),
                              "header line longer than the limit of 1"),
    "changes its rate": (lambda: [START, chunks(NOISE), chunks(NOISE, {**FORMAT, "rate": 16000})],
                         "midway, from 22050 Hz, 16 bits, 1 channel to 16000 Hz"),
    "names no format": (lambda: [event("audio-chunk", None, NOISE)], "without a usable rate"),
    "has no channels": (lambda: [audio(NOISE, {**FORMAT, "channels": 0})], "without a usable rate"),
    "names no type": (lambda: [b"{}\n"], "something other than the Wyoming protocol"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_peer_gets_one_clear_finding(host, name):
    reply, words = BROKEN[name]
    # The sanitizers cannot run under a memory limit, so the tests that flood the client use the
    # build without them.
    capped = {"program": PLAIN_PROGRAM, "preexec_fn": cap_memory} if "limit of" in words else {}
    with WyomingSpeaker(lambda data: reply()) as server:
        report = verify(host, server.url, "--request-timeout", 3 if "3 s" in words else 100,
                        **capped)

    assert (report.returncode, report.rules("fail", "unknown")) == (1, {"verify.speech"})
    assert message(report).startswith(f"{server.url} ") and words in message(report)
    assert len(server.asked("synthesize")) == 1


def test_a_port_of_the_other_protocol_is_named_without_waiting(host):
    patient = ("--wait", 1000)
    with Speaker() as http, WyomingSpeaker() as wyoming:
        as_wyoming = verify(host, http.url.replace("http", "tcp"), *patient)
        as_http = verify(host, wyoming.url.replace("tcp", "http"), "--engine", "kokoro", *patient)

    assert as_wyoming.returncode == as_http.returncode == 1
    assert "answers in HTTP, not Wyoming; give its URL with http://" in message(as_wyoming)
    assert f"answers in Wyoming, not HTTP; give its URL as {wyoming.url}" in message(as_http)


class PatientHttp(socketserver.StreamRequestHandler):
    """An HTTP server that does not reply until a blank line ends the request's headers."""

    def handle(self):
        if b"\r\n" in iter(self.rfile.readline, b""):
            self.wfile.write(b"HTTP/1.0 404 Not Found\r\n\r\n")


def test_an_http_server_that_waits_for_a_whole_request_is_named_too(host):
    with WyomingSpeaker() as server:
        server.RequestHandlerClass = PatientHttp
        report = verify(host, server.url, "--wait", 3000, "--request-timeout", 3000)

    assert report.returncode == 1 and "answers in HTTP, not Wyoming" in message(report)


def test_a_server_that_is_slow_to_describe_itself_is_waited_for(host):
    with WyomingSpeaker(on_describe=lambda: time.sleep(3)) as server:
        assert verify(host, server.url, "--runs", 1).returncode == 0


def test_a_server_that_never_describes_itself(host):
    released = threading.Event()
    with WyomingSpeaker(on_describe=released.wait) as server:
        report = verify(host, server.url, "--request-timeout", 3)
        released.set()

    assert report.returncode == 1 and message(report) == f"{server.url} gave no answer in 3 s"


def test_a_transcriber_is_not_taken_for_an_engine(host):
    with WyomingTranscriber() as server:
        assert "offers no text-to-speech" in message(verify(host, server.url))


def test_a_refused_connection(host):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        report = verify(host, f"tcp://127.0.0.1:{bound.getsockname()[1]}")

    assert report.returncode == 1 and "refused the connection" in message(report)


def test_a_port_forwarder_that_hangs_up_is_waited_for_only_when_asked(host):
    with WyomingSpeaker(hang_ups=4) as server:
        assert "closed the connection" in message(verify(host, server.url))
        assert verify(host, server.url, "--wait", 100, "--runs", 1).returncode == 0


def test_a_units_port_gets_the_protocol_of_its_profile(reference):
    with WyomingSpeaker(on_speak=cpu_work(start(reference)), hang_ups=2) as server:
        reference.write(f"{UNITS}/tts-engine.container",
                        f"[Container]\nImage=x\nPublishPort=127.0.0.1:{server.port}:10200\n")
        report = reference.report("verify", "--engine", "piper", "--runs", 1, "--max-rtf", 1000,
                                  user="tts")

    assert outcome(report) == WORKING
    assert report.rule("verify.speech")["evidence"]["url"] == server.url


def test_piper_belongs_on_the_cpu_unless_a_device_is_meant(reference):
    engine = reference.process("python3")
    with WyomingSpeaker(on_speak=cpu_work(engine)) as server:
        def residency(*args):
            return outcome(verify(reference, server.url, "--pid", engine.pid, "--runs", 1, *args))

        assert residency("--engine", "piper") == WORKING
        assert residency("--engine", "piper", "--device", "nvidia") == ON_CPU
        assert residency("--engine", "piper", "--backend", "cuda") == ON_CPU
        assert residency("--engine", "generic") == ON_CPU
        device_work(engine, reference.igpu)
        assert residency("--engine", "piper") == ON_CPU


def test_piper_on_the_cpu_fails_where_its_unit_passes_every_gpu(reference):
    with WyomingSpeaker(on_speak=cpu_work(start(reference))) as server:
        reference.write(f"{UNITS}/tts-engine.container",
                        "[Container]\nImage=docker.io/rhasspy/wyoming-piper\nAddDevice=/dev/dri\n"
                        f"PublishPort=127.0.0.1:{server.port}:10200\n")
        report = reference.report("verify", "--runs", 1, "--max-rtf", 1000, user="tts")

    assert report["plan"]["engine"] == "piper" and outcome(report) == ON_CPU


def test_the_reference_may_speak_either_protocol(host):
    with WyomingSpeaker() as wyoming, WyomingSpeaker() as second, Speaker("generic") as http:
        for engine, other in (wyoming, http), (http, wyoming), (wyoming, second):
            report = verify(host, engine.url, "--engine", "generic", "--runs", 1,
                            "--reference", other.url)

            assert (report.returncode, report.status("verify.reference")) == (0, "pass")


def test_a_neighbor_is_timed_beside_wyoming_speech(host):
    with WyomingSpeaker(on_speak=lambda: time.sleep(0.2)) as server, \
            Llm(lambda n: (0.3, 0.05)) as llm:
        report = verify(host, server.url, "--runs", 1, "--neighbor", llm.url)
    (together,) = report.rule("verify.contention")["evidence"]["together"]

    assert together["tokens"] == 16 and together["overlap"] > 0 and "speech_error" not in together


@pytest.mark.parametrize("args, words", [
    (["--url", "tcp://127.0.0.1"], "with a port and no path"),
    (["--url", "{url}/v1"], "with a port and no path"),
    (["--url", "{url}", "--speech-model", "x"], "no field for a model"),
    (["--url", "{url}", "--api-key-file", "key"], "does not support API keys"),
    (["--url", "{url}", "--neighbor", "{url}"], "--neighbor: expected a URL such as http://"),
])
def test_bad_usage_sends_nothing(host, args, words):
    with WyomingSpeaker() as server:
        result = host.run("verify", *(arg.format(url=server.url) for arg in args))

    assert (result.returncode, result.stdout, server.events) == (2, "", [])
    assert words in result.stderr and len(result.stderr.splitlines()) == 1
