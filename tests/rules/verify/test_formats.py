"""Request formats that a profile describes, against stand-ins as strict as the real servers."""

import contextlib
import email
import email.policy
import json
import re
import struct
from urllib.parse import parse_qsl

import pytest

from .servers import Handler, Server, espeak, wav
from .test_unit import generate, start

RATE = 24000
TEXT = 'Say "yes" & no=1, or {{voice}} + 50% of café #2 \\ please.'
RECORDING = "/models/my voice.wav"


class FormHandler(Handler):
    """Parses the query string into .query, and a JSON or form body into .json or .form."""

    def answer(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.headers.get_content_type()
        self.route, _, query = self.path.partition("?")
        self.query, self.json, self.form = dict(parse_qsl(query)), {}, {}
        if kind == "application/json":
            self.json = json.loads(data)
        elif kind == "application/x-www-form-urlencoded":
            self.form = dict(parse_qsl(data.decode("ascii"), strict_parsing=True))
        elif kind == "multipart/form-data":
            header = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            parts = email.message_from_bytes(header + data, policy=email.policy.HTTP).iter_parts()
            self.form = {part.get_param("name", header="content-disposition"):
                         part.get_payload(decode=True).decode() for part in parts}
        self.server.requests.append(self)
        with contextlib.suppress(ConnectionError):
            handler = self.server.routes().get(f"{self.command} {self.route}")
            self.reply(*handler(self) if handler else ({"detail": "Not Found"}, 404))

    do_GET = do_POST = answer


class StandIn(Server):
    """routes() maps "METHOD /path" to a function from a request to (content, status)."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass, self.said, self.voices = FormHandler, [], set()
        # Any skip of the test must happen here, not in a server thread.
        espeak("Ready.", RATE)

    def say(self, text, voice=None):
        self.said.append(text)
        self.voices.add(voice)
        return wav(espeak(text, RATE), RATE), 200


class Coqui(StandIn):
    def routes(self):
        return {"GET /api/tts": self.tts}

    def tts(self, request):
        if not request.query.get("text", "").strip():
            return {"error": "no text"}, 400
        return self.say(request.query["text"], request.query.get("speaker_id"))


class AllTalk2(StandIn):
    REQUIRED, URL = {"text_input"}, "/audio/out.wav"
    PATTERNS = {"text_filtering": "none|standard|html", "narrator_enabled": "true|false|silent",
                "text_not_inside": "character|narrator|silent", "output_file_name": r"\w+",
                "autoplay": "false", "autoplay_volume": r"0\.[1-9]|1\.0", "language": "en"}
    unloaded = 1

    def routes(self):
        return {"GET /api/ready": self.ready, "POST /api/tts-generate": self.generate,
                "GET /api/voices": lambda request: ({"voices": ["arnold.wav"]}, 200),
                "GET /audio/out.wav": lambda request: self.audio}

    def ready(self, request):
        self.unloaded -= 1
        return b"Unloaded" if self.unloaded >= 0 else b"Ready", 200

    def generate(self, request):
        form = request.form
        if self.REQUIRED - set(form):
            return {"detail": "field required"}, 422
        if self.unloaded >= 0 or not all(re.fullmatch(pattern, form[name])
                                         for name, pattern in self.PATTERNS.items()):
            return {"error": "invalid"}, 400
        self.audio = self.say(form["text_input"], form.get("character_voice_gen"))
        return {"status": "generate-success", "output_file_url": self.URL}, 200


class AllTalk1(AllTalk2):
    """Version 1 requires every field, and its URL has the address that it was configured with."""

    REQUIRED = {"text_input", "character_voice_gen", "narrator_voice_gen",
                "output_file_timestamp", *AllTalk2.PATTERNS}

    def __enter__(self):
        self.URL = f"{self.url}/audio/out.wav"
        return super().__enter__()


class GptSovits(StandIn):
    def routes(self):
        return {"POST /tts": self.tts}

    def tts(self, request):
        body = request.json
        for name in ("ref_audio_path", "text", "text_lang", "prompt_lang"):
            if not body.get(name):
                return {"message": f"{name} is required"}, 400
        if body["ref_audio_path"] != RECORDING or not isinstance(body["seed"], int):
            return {"message": "tts failed"}, 400
        return self.say(body["text"], body["ref_audio_path"])


class FishSpeech(StandIn):
    def routes(self):
        return {"GET /v1/health": lambda request: ({"status": "ok"}, 200), "POST /v1/tts": self.tts}

    def tts(self, request):
        body = request.json
        if "text" not in body or body["format"] != "wav" or not isinstance(body["seed"], int):
            return [{"msg": "invalid"}], 422
        return self.say(body["text"], body.get("reference_id"))


class Pocket(StandIn):
    def routes(self):
        return {"GET /health": lambda request: ({"status": "healthy"}, 200), "POST /tts": self.tts}

    def tts(self, request):
        if "text" not in request.form:
            return {"detail": "field required"}, 422
        audio, _ = self.say(request.form["text"], request.form.get("voice_url"))
        # The server streams, so its header claims a billion samples.
        size = 2_000_000_000
        return b"RIFF" + struct.pack("<I", size + 36) + audio[8:40] + struct.pack(
            "<I", size) + audio[44:], 200


class ChatterboxApi(StandIn):
    def __init__(self, states=("starting", "initializing", "healthy")):
        super().__init__()
        self.states, self.state = list(states), None

    def routes(self):
        return {"GET /health": self.health, "POST /v1/audio/speech": self.speech}

    def health(self, request):
        self.state = self.states.pop(0) if self.states else self.state
        return {"status": self.state}, 200

    def speech(self, request):
        if self.state != "healthy":
            return {"detail": {"error": {"message": "Model not loaded"}}}, 500
        return self.say(request.json["input"], request.json.get("voice"))


def verify(host, server, engine, *args):
    return host.report("verify", "--url", server.url, "--engine", engine, "--max-rtf", 1000,
                       "--runs", 1, *args)


@pytest.mark.parametrize("engine, stand_in, given, sent", [
    ("coqui", Coqui, None, None), ("coqui", Coqui, "p 376", "p 376"),
    ("alltalk", AllTalk2, None, None), ("alltalk", AllTalk1, None, "arnold.wav"),
    ("gpt-sovits", GptSovits, RECORDING, RECORDING), ("fish-speech", FishSpeech, None, None),
    ("pocket-tts", Pocket, "alba", "alba"), ("chatterbox-tts-api", ChatterboxApi, None, None)])
def test_the_text_arrives_unchanged(host, engine, stand_in, given, sent):
    with stand_in() as server:
        report = verify(host, server, engine, "--text", TEXT, *["--voice", given] if given else [])

    assert report.status("verify.speech") == "pass" and report.returncode == 0
    assert server.said == [TEXT, TEXT] and server.voices == {sent}


def test_the_recording_that_the_unit_mounts_is_the_voice(reference):
    recording = reference.directory / "my voice.wav"
    recording.write_bytes(wav(espeak(TEXT, RATE), RATE))
    start(reference)
    with GptSovits() as server:
        generate(reference, server.server_port, "--engine", "gpt-sovits", "--backend", "cpu",
                 "--model", recording)
        report = reference.report("verify", "--runs", 1, "--max-rtf", 1000, user="tts")

    assert report.status("verify.speech") == "pass" and server.voices == {RECORDING}


def test_a_port_in_a_listen_option_is_found(reference):
    start(reference)
    with FishSpeech() as server:
        generate(reference, server.server_port, "--engine", "fish-speech", "--backend", "cpu",
                 "--need", "1GiB", "--network", "host",
                 "--exec", f"serve --listen 127.0.0.1:{server.server_port}")
        report = reference.report("verify", "--runs", 1, "--max-rtf", 1000, user="tts")

    assert report.status("verify.speech") == "pass"


def test_a_missing_recording_is_reported(host):
    with GptSovits() as server:
        finding = verify(host, server, "gpt-sovits").rule("verify.speech")

    assert finding["status"] == "fail" and "ref_audio_path is required" in finding["message"]


@pytest.mark.parametrize("states, message", [
    (["initializing"], "is still loading its model"), (["error"], "Model not loaded")])
def test_a_server_without_its_model_fails(host, states, message):
    with ChatterboxApi(states) as server:
        finding = verify(host, server, "chatterbox-tts-api", "--wait", 0.3).rule("verify.speech")

    assert finding["status"] == "fail" and message in json.dumps(finding)


def test_audio_is_fetched_only_from_the_named_server(host):
    with AllTalk2() as server, AllTalk2() as other:
        server.URL = f"{other.url}/audio/out.wav"
        report = verify(host, server, "alltalk")

    assert report.status("verify.speech") == "pass" and not other.requests


@pytest.mark.parametrize("url, message", [
    (None, "sent no URL"), ("out.wav", "sent no URL"), ("/audio/gone.wav", "404")])
def test_a_reply_without_audio_fails(host, url, message):
    with AllTalk2() as server:
        server.URL, server.unloaded = url, 0
        finding = verify(host, server, "alltalk").rule("verify.speech")

    assert finding["status"] == "fail" and message in json.dumps(finding)


def profile(host, speech):
    (host.directory / "mine.json").write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "mine", "extends": "generic",
        "speech": speech}))
    return "./mine.json"


def test_nested_placeholders_and_a_query_beside_the_body(host):
    class Nested(StandIn):
        def routes(self):
            return {"POST /say": lambda request: self.say(request.json["input"]["lines"][0])}

    speech = {"path": "/say", "query": {"seed": "{{seed}}", "voice": "{{voice}}"},
              "body": {"input": {"lines": ["{{text}}", "{{voice}}"]}, "tag": "<{{text}}>{{seed}}"}}
    with Nested() as server:
        report = verify(host, server, profile(host, speech), "--text", TEXT)

    assert report.status("verify.speech") == "pass"
    assert server.requests[-1].query == {"seed": "1"}
    assert server.requests[-1].json == {"input": {"lines": [TEXT]}, "tag": f"<{TEXT}>1"}


@pytest.mark.parametrize("speech, message", [
    ({"body": {"a": "{{voice}}"}}, "{{text}}"),
    ({"body": {"a": "{{text}}", "b": "{{txet}}"}}, "{{txet}} is not one of"),
    ({"method": "GET", "encoding": "form", "query": {"a": "{{text}}"}}, "has no body")])
def test_a_faulty_format_is_refused(host, speech, message):
    result = host.run("explain", profile(host, {"path": "/say", **speech}))

    assert result.returncode == 2 and message in result.stderr
