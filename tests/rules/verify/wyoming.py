"""Loopback stand-ins for Wyoming servers: one speaks with espeak-ng, and one transcribes."""

import array
import contextlib
import json
import socketserver
import threading

from .servers import espeak

RATE = 22050
FORMAT = {"rate": RATE, "width": 2, "channels": 1}


def event(kind, data=None, payload=b"", **header):
    """An event as the wyoming package writes it. header overrides the true lengths."""
    block = json.dumps(data).encode() if data else b""
    lengths = {"data_length": len(block) or None, "payload_length": len(payload) or None}
    return json.dumps({"type": kind, **lengths, **header}).encode() + b"\n" + block + payload


def chunks(pcm, audio_format=FORMAT, size=2048):
    return b"".join(event("audio-chunk", audio_format, pcm[at:at + size])
                    for at in range(0, len(pcm), size))


def audio(pcm, audio_format=FORMAT, size=2048):
    return (event("audio-start", audio_format) + chunks(pcm, audio_format, size)
            + event("audio-stop"))


class Connection(socketserver.StreamRequestHandler):
    def events(self):
        """Like the real servers, this hangs up on a line that is not JSON."""
        while (line := self.rfile.readline()).startswith(b"{"):
            header = json.loads(line)
            data = json.loads(self.rfile.read(header.get("data_length") or 0) or "{}")
            yield header["type"], data, self.rfile.read(header.get("payload_length") or 0)

    def handle(self):
        if self.server.hang_ups:
            self.server.hang_ups -= 1
            return
        with contextlib.suppress(ConnectionError):
            for kind, data, payload in self.events():
                self.server.events.append((kind, data, payload))
                if kind == "describe":
                    self.server.on_describe()
                    self.wfile.write(event("info", self.server.info))
                elif kind == self.server.answers and self.server.answer(self, data) == "close":
                    return


class WyomingServer(socketserver.ThreadingTCPServer):
    """A Wyoming server that runs inside a `with` block. It drops the first `hang_ups` connections.

    reply(data) returns the bytes of an answer, or an iterator of byte strings in which the item
    "close" closes the connection.
    """

    daemon_threads = True

    def __init__(self, reply=None, hang_ups=0, on_describe=lambda: None):
        super().__init__(("127.0.0.1", 0), Connection)
        self.reply, self.on_describe = reply or self.reply, on_describe
        self.hang_ups, self.events, self.port = hang_ups, [], self.server_address[1]
        self.url = f"tcp://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def asked(self, kind):
        return [data for name, data, _ in self.events if name == kind]

    def answer(self, connection, data):
        reply = self.reply(data)
        for piece in [reply] if isinstance(reply, bytes) else reply:
            if isinstance(piece, str):
                return piece
            connection.wfile.write(piece)
        return None


class WyomingSpeaker(WyomingServer):
    """A Wyoming speech server. `on_speak` is called during each synthesis."""

    answers = "synthesize"
    info = {"tts": [{"name": "espeak", "voices": [{"name": "one"}, {"name": "two"}]}], "asr": []}

    def __init__(self, reply=None, on_speak=lambda: None, **options):
        super().__init__(reply, **options)
        self.on_speak = on_speak
        # Any skip of the test must happen here, not in a server thread.
        espeak("Ready.", RATE)

    def reply(self, data):
        self.on_speak()
        return audio(pcm_of(data))


class WyomingTranscriber(WyomingServer):
    """A Wyoming transcriber that returns each text of `heard` in turn."""

    answers = "audio-stop"
    info = {"tts": [], "asr": [{"name": "constructed"}]}

    def __init__(self, heard=(), **options):
        super().__init__(**options)
        self.heard = iter(heard)

    def reply(self, data):
        return [event("transcript", {"text": next(self.heard)}), "close"]

    def samples(self):
        return array.array("h", b"".join(payload for _, _, payload in self.events))


def pcm_of(data):
    return espeak(data["text"], RATE).tobytes()
