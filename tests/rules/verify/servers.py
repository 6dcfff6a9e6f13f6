"""Loopback stand-ins: a speech server that speaks with espeak-ng, and an LLM server."""

import array
import contextlib
import functools
import io
import json
import shutil
import struct
import subprocess
import threading
import time
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

ENGINES = ("qwentts", "qwentts-legacy", "zonos2", "inflect", "kokoro", "neutts-ryzenai", "generic",
           "speaches", "orpheus", "localai", "vllm-omni", "chatterbox")
HEALTH = {"generic": None, "orpheus": None, "localai": "/readyz", "chatterbox": "/api/model-info"}


@functools.lru_cache(maxsize=None)
def espeak(text, rate):
    """16-bit samples of a text, resampled to the rate."""
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    said = subprocess.run(["espeak-ng", "--stdout", "--stdin"], input=text.encode(),
                          capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(said)) as file:
        step, samples = file.getframerate() / rate, array.array("h", said[44:])
    return array.array("h", (samples[int(i * step)] for i in range(int(len(samples) / step))))


def wav(samples, rate):
    data, width = samples.tobytes(), samples.itemsize
    return struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 36 + len(data), b"WAVEfmt ", 16,
                       3 if samples.typecode == "f" else 1, 1, rate, rate * width, width,
                       8 * width, b"data", len(data)) + data


def as_floats(samples):
    return samples if samples.typecode == "f" else array.array("f", (s / 32768 for s in samples))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def start(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, content, status=200, **headers):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.start(status, Content_Length=len(data), **headers)
        self.wfile.write(data)

    def answer(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.body = json.loads(data) if data else None
        self.server.requests.append(self)
        offered = self.headers.get("Authorization", "")
        with contextlib.suppress(ConnectionError):
            if self.server.key and offered != f"Bearer {self.server.key}":
                self.reply({"error": {"message": f"Incorrect API key: {offered}"}}, 401)
            else:
                self.server.answer(self)

    do_GET = do_POST = answer


class Server(ThreadingHTTPServer):
    """An HTTP server that runs inside a `with` block. .requests lists the requests received."""

    def __init__(self, key=None, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.key, self.requests, self.closing = key, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def posts(self):
        return [request.body for request in self.requests if request.command == "POST"]

    def misbehave(self, request, fault):
        """Simulate a fault that any HTTP server might have. Returns False for other faults."""
        if fault == "hang":
            self.closing.wait()
        elif fault == "redirect":
            request.reply(b"", 307, Location=f"{self.url}/elsewhere")
        elif fault == "busy":
            request.reply({"error": {"message": "server_busy"}}, 503)
        elif fault == "json":
            request.reply({"audio": "UklGRg=="})
        elif fault == "html":
            request.reply(b"<html>\x1b[2JSign in</html>")
        elif fault == "cut":
            request.start(Content_Length=100000)
            request.wfile.write(b"RIFF")
        elif fault in ("endless", "drip"):
            request.start()
            while not self.closing.wait(0.05 * (fault == "drip")):
                request.wfile.write(bytes(1 if fault == "drip" else 1 << 20))
        else:
            return False
        return True


class Speaker(Server):
    """A speech server that validates requests as strictly as the engine's real server does.

    `fault` is the name of a fault, or a function from the number of a synthesis (0 is the warm-up)
    to such a name. `on_speak` is called during each synthesis. `loading` is the number of times
    that the health check answers 503.
    """

    def __init__(self, engine="qwentts", fault=None, on_speak=None, loading=0, cap=None,
                 models=("inflect",), key=None, port=0):
        super().__init__(key, port)
        self.engine, self.fault, self.on_speak = engine.removesuffix("-legacy"), fault, on_speak
        self.loading, self.models, self.speaking = loading, models, 0
        self.rate, self.frame_rate, self.cap = {
            "qwentts": (24000, 12.5, 2048), "zonos2": (44100, 44100 / 512, cap or 2000),
        }.get(self.engine, (24000, 50, 1500))
        # Any skip of the test must happen here, not in a server thread.
        espeak("Ready.", self.rate)

    def answer(self, request):
        route = "/tts/generate" if self.engine == "zonos2" else "/v1/audio/speech"
        if request.path == "/health" and self.loading:
            self.loading -= 1
            request.reply({"error": {"message": "Loading model"}}, 503)
        elif request.path == HEALTH.get(self.engine, "/health"):
            request.reply({"status": "ok"})
        elif request.path == "/v1/models":
            task = {"task": "tts"} if self.engine == "inflect" and len(self.models) == 1 else {}
            request.reply({"data": [{"id": name, **task} for name in self.models]})
        elif request.path == "/tts/capabilities" and self.engine == "zonos2":
            request.reply({"max_tokens": self.cap})
        elif (request.command, request.path) != ("POST", route):
            request.reply({"error": "no such route"}, 404)
        elif objection := self.objection(request.body):
            request.reply({"error": {"message": objection}}, 400)
        else:
            self.speak(request)

    def objection(self, body):
        if not body.get("text" if self.engine == "zonos2" else "input"):
            return "no text"
        if self.engine == "inflect" and body.get("model") not in self.models:
            return "unknown model"
        if self.engine == "kokoro" and (body.get("model"), body.get("stream"),
                                        body.get("response_format")) != ("kokoro", False, "wav"):
            return "that would be a stream of MP3"
        return "unknown voice" if body.get("voice") == "nobody" else None

    def streams(self, body):
        if self.engine == "zonos2":
            return body.get("format", "pcm") != "wav"
        return self.engine == "qwentts" and body.get("response_format", "pcm") == "pcm"

    def samples(self, body, fault, number):
        samples = espeak(body.get("input") or body["text"], self.rate)
        if fault == "runaway":
            length = int(body.get("max_new_tokens", self.cap) / self.frame_rate * self.rate)
            return (samples * (length // len(samples) + 1))[:length]
        if fault in ("nan", "infinite"):
            return as_floats(samples) + array.array("f", [float(fault[:3])] * 3)
        return {
            None: lambda: samples,
            "empty": lambda: samples[:0],
            "silent": lambda: array.array("h", [16, -16]) * (len(samples) // 2),
            "constant": lambda: array.array("h", [-32767]) * len(samples),
            "short": lambda: samples[:len(samples) // 8],
            "slow": lambda: espeak(body.get("input") or body["text"], self.rate * 13 // 10),
            "long": lambda: samples * 5,
            "random": lambda: array.array("h", [number]) + samples[1:],
        }[fault]()

    def speak(self, request):
        number, body = len(self.posts()) - 1, request.body
        fault = self.fault(number) if callable(self.fault) else self.fault
        if self.misbehave(request, fault):
            return
        if fault in ("nothing", "mp3", "bad-header"):
            request.reply({"nothing": b"", "mp3": b"ID3\4\0" + bytes(9000),
                           "bad-header": b"RIFF\0\0\0\0WAVEfmt \xff\xff"}[fault])
            return
        self.speaking += 1
        samples = self.samples(body, fault, number)
        if self.on_speak:
            self.on_speak()
        self.speaking -= 1
        if not self.streams(body):
            request.reply(wav(samples, self.rate))
        elif self.engine == "zonos2":
            request.start()
            request.wfile.write(as_floats(samples).tobytes())
        else:
            request.start()
            request.wfile.write(samples.tobytes() if samples.typecode == "h" else
                                espeak(body["input"], self.rate).tobytes())


class Llm(Server):
    """An LLM server that streams chat completions.

    pace(n) returns the delays for request n: (before the first token, for each token).
    """

    def __init__(self, pace=lambda n: (0, 0.01), fault=lambda n: None, models=("tiny",), key=None):
        super().__init__(key)
        self.pace, self.fault, self.models = pace, fault, models

    def answer(self, request):
        if request.path == "/v1/models":
            request.reply({"data": [{"id": name} for name in self.models]})
            return
        assert request.path == "/v1/chat/completions" and request.body["stream"]
        number = len(self.posts()) - 1
        fault, (first, each) = self.fault(number), self.pace(number)
        if self.misbehave(request, fault):
            return
        events = [{"choices": [{"delta": delta}]}
                  for delta in ({"role": "assistant", "content": ""}, *[{"content": "a"}] * 16)]
        events.append({"error": {"message": "out of memory"}} if fault == "oom" else {
            "choices": [],
            "usage": {"prompt_tokens": 100, "completion_tokens": 16, "prompt_tokens_details": {
                "cached_tokens": 99 if fault == "cached" else 4}}})
        lines = [f"data: {json.dumps(event)}\r\n\r\n".encode() for event in events]
        if fault == "buffered":
            request.reply(b"".join(lines))
            return
        request.start(Content_Type="text/event-stream")
        for i, line in enumerate([*lines, b"data: [DONE]\n\n"]):
            request.wfile.write(line)
            time.sleep(first if i == 0 else each)
