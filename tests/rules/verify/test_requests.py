"""Tests the fields that an HTTP request must contain for a server to synthesize speech."""

import pytest

from .servers import Speaker


class Model(Speaker):
    """Rejects requests as qwentts.cpp does: each kind of model needs fields that others reject."""

    def __init__(self, kind, listed=(), engine="qwentts"):
        super().__init__(engine)
        self.kind, self.listed = kind, listed

    def answer(self, request):
        if request.path == "/v1/audio/voices":
            request.reply(self.listed)
        else:
            super().answer(request)

    def objection(self, body):
        if self.kind == "custom_voice":
            return None if body.get("voice") in ("ryan", "vivian") else "a voice is required"
        if "voice" in body:
            return "this model takes no voice"
        if self.kind == "voice_design":
            return None if body.get("instructions") else "instructions are required"
        return "this model takes no instructions" if "instructions" in body else None


def verify(host, server, *args):
    return host.report("verify", "--url", server.url, "--engine", server.engine, "--runs", 1,
                       "--max-rtf", 1000, *args)


@pytest.mark.parametrize("engine, listed", [
    ("qwentts", {"voices": [{"name": "ryan", "kind": "speaker"}]}),
    ("generic", {"voices": ["ryan", "vivian"]}),
    ("generic", {"voices": [{"id": "ryan", "name": "Ryan Smith"}]}),
    ("generic", {"data": [{"id": "ryan"}]}),
    ("generic", ["ryan"]),
])
def test_a_voice_is_found_where_one_is_needed(host, engine, listed):
    with Model("custom_voice", listed, engine) as server:
        report = verify(host, server)

    assert report.returncode == 0 and "instructions" not in server.posts()[-1]
    assert report.rule("verify.speech")["evidence"]["clips"][0]["voice"] == "ryan"


@pytest.mark.parametrize("listed", [{"voices": []}, {"voices": ["uploaded"]}, b"not JSON"])
def test_instructions_are_sent_where_they_are_needed(host, listed):
    with Model("voice_design", listed) as server:
        assert verify(host, server).returncode == 0

    assert server.posts()[-1]["instructions"] and "voice" not in server.posts()[-1]


def test_a_model_that_needs_neither_gets_neither(host):
    with Model("base", {"voices": ["uploaded"]}) as server:
        assert verify(host, server).returncode == 0

    assert not any({"voice", "instructions"} & set(body) for body in server.posts())


def test_a_voice_that_was_given_is_never_replaced(host):
    with Model("custom_voice", {"voices": ["ryan"]}) as server:
        report = verify(host, server, "--voice", "nobody")

    assert report.returncode == 1 and {body["voice"] for body in server.posts()} == {"nobody"}


def test_the_refusal_that_is_reported_is_the_first(host):
    with Model("voice_design", {"voices": ["uploaded"]}, "generic") as server:
        server.objection = lambda body: "no such voice" if "voice" in body else "first refusal"
        report = verify(host, server)

    assert report.rule("verify.speech")["message"].endswith("400: first refusal")
    assert len(server.posts()) > 1


def test_codes_are_quoted_only_for_an_engine_that_is_known_to_have_them(host):
    with Speaker("qwentts") as server:
        named = verify(host, server)
        assumed = host.report("verify", "--url", server.url, "--runs", 1, "--max-rtf", 1000)

    assert "codes/s" in named.rule("verify.realtime")["message"]
    assert "codes/s" not in assumed.rule("verify.realtime")["message"]
