"""Tests verify.words with mock transcribers that return the text that the test chooses."""

import contextlib
import email
import io
import itertools
import wave

import pytest

from .servers import Handler, Server, Speaker, as_floats, espeak
from .wyoming import WyomingSpeaker, WyomingTranscriber, event

OPENAI, WHISPER_CPP = "/v1/audio/transcriptions", "/inference"
SENTENCE = "Please bring the nine green boxes to the old station."


class FormHandler(Handler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        form = email.message_from_bytes(
            f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + data)
        self.body = {part.get_param("name", header="Content-Disposition"):
                     part.get_payload(decode=True) for part in form.get_payload()}
        self.server.requests.append(self)
        with contextlib.suppress(ConnectionError):
            self.server.answer(self)


class Transcriber(Server):
    """A transcriber that returns each text of `heard` in turn, and then simulates `fault`.

    If `token` is given, requests must carry it.
    """

    def __init__(self, heard=(SENTENCE,), route=OPENAI, models=(), fault=None, token=None):
        super().__init__()
        self.RequestHandlerClass, self.heard = FormHandler, iter(heard)
        self.route, self.models, self.fault, self.token = route, models, fault, token

    def answer(self, request):
        offered = request.headers.get("Authorization")
        if self.token and offered != f"Bearer {self.token}":
            request.reply({"error": {"message": f"Incorrect API key: {offered}"}}, 401)
        elif request.path == "/v1/models" and self.models:
            request.reply({"data": [{"id": name} for name in self.models]})
        elif (request.command, request.path) != ("POST", self.route):
            request.reply({"error": "no such route"}, 404)
        elif (text := next(self.heard, None)) is not None:
            request.reply({"text": text})
        else:
            self.misbehave(request, self.fault)


def verify(host, url, *args, texts=(SENTENCE,), **options):
    """Run verify, and return the report and its verify.words finding."""
    with WyomingSpeaker() as engine:
        report = host.report("verify", "--url", engine.url, "--max-rtf", 1000, "--runs", len(texts),
                             *(word for text in texts for word in ("--text", text)),
                             "--transcriber", url, *args, **options)
    return report, report.rule("verify.words")


def test_without_a_transcriber_the_report_says_so(host):
    with WyomingSpeaker() as engine:
        result = host.run("verify", "--url", engine.url, "--runs", 1, "--max-rtf", 1000)

    assert result.returncode == 0
    assert "-     speaks   the words were not checked; to check them" in result.stdout


# Each case is (spoken text, transcript, (word errors, number of words)).
COMPARISONS = [
    ("Hello, World!", " hello world", (0, 2)),
    ("It's the dog’s “bone”—well-known.", "Its the dogs bone, well known", (0, 6)),
    ("Nine boxes", "9 boxes.", (0, 2)),
    ("Gate 21 at 9:30", "gate twenty-one at nine thirty", (0, 5)),
    ("A hundred and five of 2,300", "105 of two thousand three hundred", (0, 3)),
    ("In 1984, 3.5% of 2 million", "in nineteen eighty-four three point five percent of 2000000",
     (0, 7)),
    ("The 21st of May", "the twenty first of may", (0, 4)),
    ("The lighthouse, any more", "the light house anymore", (0, 3)),
    ("ÜBER neun Brücken", "über 9 brücken", (0, 3)),
    ("Девять ЯБЛОК", "9 яблок", (0, 2)),
    ("Dix-sept pommes", "17 pommes", (0, 2)),
    ("今天，我们去公园。", "今天 我们去公园", (0, 7)),
    ("我有二十一本书", "我有２１本书", (0, 5)),
    ("今天我们去公园", "今天他们去公园", (1, 7)),
    ("こんにちは、世界", "こんばんは世界", (2, 7)),
    ("Nine boxes", "5 boxes", (1, 2)),
    ("Twenty one boxes", "12 boxes", (1, 2)),
    ("Close the window now", "close window now", (1, 4)),
    ("Close the window", "close close the the window", (2, 3)),
    ("Red green blue", "blue green red", (2, 3)),
    ("Stop", "billion " * 50 + "hundred " * 50 + "9" * 50, None),
]


def test_what_counts_as_an_error(host):
    said, heard, expected = zip(*COMPARISONS)
    with Transcriber(heard) as transcriber:
        _, finding = verify(host, transcriber.url, texts=said)
    sentences = finding["evidence"]["sentences"]

    assert [(s["text"], s["errors"], s["length"]) for s in sentences[:-1]] == [
        (text, *counts) for text, counts in zip(said, expected[:-1])]
    assert sentences[-1]["error_rate"] >= 1
    assert [s["text"][0] for s in sentences if s["unit"] == "character"] == list("今我今こ")


@pytest.mark.parametrize("wrong, args, status", [
    (0, [], "pass"), (3, [], "pass"), (4, [], "fail"),
    (4, ["--max-wer", 0.4], "pass"), (1, ["--max-wer", 0.05], "fail"),
])
def test_the_limit(host, wrong, args, status):
    with Transcriber([" ".join(["cat"] * wrong + SENTENCE.split()[wrong:])]) as transcriber:
        report, finding = verify(host, transcriber.url, *args)

    assert (report.returncode, finding["status"]) == (int(status == "fail"), status)
    assert finding["evidence"]["error_rate"] == pytest.approx(wrong / 10)


def test_one_wrong_sentence_is_not_averaged_away(host):
    texts = [f"{SENTENCE} {word}" for word in ("Now.", "Soon.", "Today.", "Later.")]
    with Transcriber([*texts[:3], "Thanks for watching!"]) as transcriber:
        report, finding = verify(host, transcriber.url, texts=texts)

    assert report.rules("fail") == {"verify.words"} and finding["evidence"]["error_rate"] < 0.3
    assert finding["message"].startswith("1 of 4 syntheses have a word error rate over")
    assert finding["message"].endswith(f'"{texts[3]}" was heard as "Thanks for watching!"')


@pytest.mark.parametrize("route, ending, posts", [
    (OPENAI, "", 2), (OPENAI, "/v1", 2), (OPENAI, OPENAI, 2),
    (WHISPER_CPP, "/", 3), (WHISPER_CPP, WHISPER_CPP, 2), ("/renamed", "/renamed", 4),
])
def test_the_route_is_found_once(host, route, ending, posts):
    texts = [SENTENCE, "Would you close the window?"]
    with Transcriber(texts, route) as transcriber:
        report, _ = verify(host, transcriber.url + ending, texts=texts)

    assert (report.returncode, len(transcriber.posts())) == (0, posts)


@pytest.mark.parametrize("models, args, fields", [
    ([], [], {"model": b"whisper-1"}),
    (["small"], [], {"model": b"small"}),
    (["small", "large"], ["--transcriber-model", "large", "--transcriber-language", "de"],
     {"model": b"large", "language": b"de"}),
])
def test_the_form(host, models, args, fields):
    with Transcriber(models=models) as transcriber:
        verify(host, transcriber.url, *args)
    (form,) = transcriber.posts()

    with wave.open(io.BytesIO(form.pop("file"))) as file:
        assert file.readframes(10**7) == espeak(SENTENCE, file.getframerate()).tobytes()
    assert form == {"response_format": b"json", **fields}


def test_a_wyoming_transcriber_gets_16_bits_of_an_http_engines_floats(host):
    first = "The morning train left the station a few minutes before the rain began."
    with Speaker("generic") as engine, WyomingTranscriber([first]) as transcriber:
        engine.samples = lambda *ignored: as_floats(espeak(first, 24000))
        report = host.report("verify", "--url", engine.url, "--engine", "generic", "--runs", 1,
                             "--max-rtf", 1000, "--transcriber", transcriber.url,
                             "--transcriber-model", "small")
    sent, said = transcriber.samples(), espeak(first, 24000)

    assert (report.returncode, report.status("verify.words")) == (0, "pass")
    assert transcriber.asked("transcribe") == [{"name": "small", "language": "en"}]
    assert transcriber.asked("audio-start") == [{"rate": 24000, "width": 2, "channels": 1}]
    assert len(sent) == len(said) and max(abs(a - b) for a, b in zip(sent, said)) <= 1


def test_each_transcript_is_compared_with_its_own_text(host):
    texts = ["Would you close the window?", SENTENCE]
    with Speaker("generic", lambda n: "busy" if n == 1 else None) as engine, \
            Transcriber() as transcriber:
        report = host.report("verify", "--url", engine.url, "--engine", "generic", "--runs", 2,
                             "--text", texts[0], "--text", texts[1],
                             "--transcriber", transcriber.url)

    assert (report.status("verify.speech"), report.status("verify.words")) == ("fail", "pass")


def test_an_engine_that_does_not_speak_leaves_the_transcriber_alone(host):
    with Speaker(fault="busy") as engine, Transcriber() as transcriber:
        report = host.report("verify", "--url", engine.url, "--transcriber", transcriber.url)

    assert (report.status("verify.words"), transcriber.requests) == ("skip", [])


def replying(*pieces):
    return lambda: WyomingTranscriber(reply=lambda data: pieces)


BROKEN = {
    "busy": (lambda: Transcriber([], fault="busy"), "answered 503"),
    "hang": (lambda: Transcriber([], fault="hang"), "gave no answer in 3 s"),
    "page": (lambda: Transcriber([], fault="html"), "sent no transcript, but: <html>"),
    "flood": (lambda: Transcriber([], fault="endless"), "more than the limit of 4"),
    "redirect": (lambda: Transcriber([], fault="redirect"), "not followed"),
    "no route": (lambda: Transcriber(route="/other"), "answered 404"),
    "deaf": (lambda: Transcriber([" ... "]), "heard no words in 1 of 1"),
    "verbose": (lambda: Transcriber(["word " * 20000]), "longer than the limit of 64"),
    "wyoming error": (replying(event("error", {"text": "no model"})), "an error: no model"),
    "wyoming close": (replying("close"), "closed the connection"),
    "wyoming no text": (replying(event("transcript")), "a transcript without a text"),
    "wyoming flood": (lambda: WyomingTranscriber(reply=lambda data: itertools.repeat(
        event("transcript-chunk", {"text": "a" * 9999}))), "more than the limit of 4"),
    "an engine": (WyomingSpeaker, "offers no speech-to-text"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_transcriber_that_fails_is_not_the_engines_fault(host, name):
    server, words = BROKEN[name]
    with server() as transcriber:
        report, finding = verify(host, transcriber.url,
                                 "--request-timeout", 3 if name == "hang" else 100)

    assert (report.returncode, report.rules("fail", "unknown")) == (3, {"verify.words"})
    assert f"transcriber at {transcriber.url} " in finding["message"]
    assert words in finding["message"] and finding["fix"]


def test_a_wyoming_transcriber_named_with_http(host):
    with WyomingTranscriber() as transcriber:
        _, finding = verify(host, transcriber.url.replace("tcp", "http"))

    assert finding["status"] == "unknown" and f"URL as {transcriber.url}" in finding["message"]


def test_a_transcriber_that_fails_midway_proves_nothing(host):
    with Transcriber(fault="busy") as transcriber:
        report, finding = verify(host, transcriber.url, texts=[SENTENCE, "Close the window."])

    assert report.returncode == 3 and len(finding["evidence"]["sentences"]) == 1


def test_the_transcriber_has_a_key_of_its_own(host, tmp_path):
    (tmp_path / "key").write_text("k-stt\n")
    with Transcriber([SENTENCE] * 2, token="k-stt") as transcriber:
        _, engines = verify(host, transcriber.url, env={"TTS_PREFLIGHT_API_KEY": "k-stt"})
        _, wrong = verify(host, transcriber.url, env={"TTS_PREFLIGHT_TRANSCRIBER_API_KEY": "k-no"})
        _, right = verify(host, transcriber.url, env={"TTS_PREFLIGHT_TRANSCRIBER_API_KEY": "k-stt"})
        _, filed = verify(host, transcriber.url, "--transcriber-key-file", "key")

    assert "401" in engines["message"] and "--transcriber-key-file" in engines["fix"]["summary"]
    assert wrong["message"].endswith("Bearer [key]")
    assert right["status"] == filed["status"] == "pass"


def test_a_transcript_cannot_drive_the_terminal(host):
    with WyomingSpeaker() as engine, Transcriber(["other\x1b[2J words"]) as transcriber:
        result = host.run("verify", "--url", engine.url, "--runs", 1,
                          "--transcriber", transcriber.url)

    assert 'heard as "other\\x1b[2J words"' in " ".join(result.stdout.split())


@pytest.mark.parametrize("args, words", [
    (["--transcriber", "127.0.0.1:9000"], "--transcriber: expected a URL"),
    (["--transcriber", "{url}", "--max-wer", "20"], "a fraction below 1"),
    (["--transcriber", "{url}", "--pid", "1", "--passive"], "--transcriber needs the engine"),
    (["--max-wer", "0.2"], "--max-wer needs --transcriber"),
    (["--transcriber-model", "small"], "--transcriber-model needs --transcriber"),
])
def test_bad_usage_sends_nothing(host, args, words):
    with Speaker() as server:
        result = host.run("verify", "--url", server.url, *(a.format(url=server.url) for a in args))

    assert (result.returncode, result.stdout, server.requests) == (2, "", [])
    assert words in result.stderr and len(result.stderr.splitlines()) == 1
