"""Tests verify --url without --engine, where the request format must be detected from the server.
"""

import pytest

from .servers import Speaker
from .wyoming import WyomingSpeaker

WHISPER = {"id": "Systran/faster-whisper-small", "task": "automatic-speech-recognition"}
GERMAN = {"id": "speaches-ai/piper-de_DE-thorsten-high", "task": "text-to-speech",
          "language": ["de"], "voices": [{"id": "thorsten"}]}
KOKORO = {"id": "speaches-ai/Kokoro-82M-v1.0-ONNX", "task": "text-to-speech",
          "language": ["en"], "voices": [{"id": "af_heart"}]}


class Strict(Speaker):
    """A server that requires a model and a voice, as speaches and OpenAI's own service do."""

    def __init__(self, listed, model, voice):
        super().__init__("generic")
        self.listed, self.wanted = listed, (model, voice)

    def answer(self, request):
        if request.path == "/v1/models" and self.listed:
            request.reply({"data": self.listed})
        elif request.path == "/v1/models":
            request.reply({}, 404)
        else:
            super().answer(request)

    def objection(self, body):
        return None if (body.get("model"), body.get("voice")) == self.wanted else "field required"


def verify(host, url, *args):
    return host.report("verify", "--url", url, "--runs", 1, "--max-rtf", 1000, *args)


@pytest.mark.parametrize("listed, model, voice", [
    ([WHISPER, GERMAN, KOKORO], KOKORO["id"], "af_heart"),
    ([WHISPER, GERMAN], GERMAN["id"], "thorsten"),
    ([{"id": "llama-3"}, {"id": "tts-1-hd"}], "tts-1-hd", "alloy"),
    (None, "tts-1", "alloy"),
])
def test_the_model_and_the_voice_come_from_the_server(host, listed, model, voice):
    with Strict(listed, model, voice) as server:
        report = verify(host, server.url)

    assert report.returncode == 0 and report.status("verify.speech") == "pass"


def test_a_model_that_does_not_speak_is_never_asked_for(host):
    with Strict([WHISPER], None, "nobody") as server:
        report = verify(host, server.url)

    assert report.returncode == 1
    assert WHISPER["id"] not in [body.get("model") for body in server.posts()]


def test_a_wyoming_server_is_recognized_behind_an_http_url(host):
    with WyomingSpeaker() as server:
        report = verify(host, server.url.replace("tcp://", "http://"))

    assert report.returncode == 0
    assert report.rule("verify.speech")["evidence"]["url"] == server.url
