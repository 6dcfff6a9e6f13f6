"""Times try against starting the real Piper by hand and making the same requests.

From tests/, after `make deps rigs all`:

    /usr/bin/python3 -m rigs.trial
"""

import random
import statistics
import sys
import tempfile

from deploy.test_piper import IMAGE, VOICE
from deploy.test_piper_docker import build_piper
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

TURNS, TARGET = 9, 1.2
OPTIONS = f"-v /home/tts:/data:ro {IMAGE} --voice {VOICE.removesuffix('.onnx')}"
SENTENCE = "The morning train left the station a few minutes before the rain began."
# One warm-up and four syntheses, as try makes them.
CLIENT = f"""
import json, socket, time

def ask(event, last):
    with socket.create_connection(("127.0.0.1", 10200)) as server:
        server.sendall(json.dumps(event).encode() + b"\\n")
        replies = server.makefile("rb")
        while (header := json.loads(replies.readline()))["type"] != last:
            replies.read(header.get("data_length", 0) + (header.get("payload_length") or 0))

while True:
    try:
        ask({{"type": "describe"}}, "info")
        break
    except (OSError, ValueError):
        time.sleep(0.04)
for _ in range(5):
    ask({{"type": "synthesize", "data": {{"text": "{SENTENCE}"}}}}, "audio-stop")
"""
WAYS = {
    "by hand": f"docker run -d --name own -p 127.0.0.1:10200:10200 {OPTIONS}\n"
               "python3 /srv/client.py; docker rm --force own",
    "try": f"tts-preflight try --max-rtf 1000 --text '{SENTENCE}'"
           f" --command 'docker run -p 10200:10200 {OPTIONS}'"}


def seconds(machine, script):
    times = machine.run(f"date +%s.%N; {{ {script}; }} >/dev/null; date +%s.%N").stdout.split()
    return float(times[1]) - float(times[0])


def main():
    taken = {way: [] for way in WAYS}
    with tempfile.TemporaryDirectory() as state, NamespaceMachine(state) as machine:
        install_program(machine)
        build_piper(machine)
        machine.run("cat >/srv/client.py", input=CLIENT.encode())
        for _ in range(TURNS + 1):
            for way in random.sample(list(WAYS), len(WAYS)):
                taken[way].append(seconds(machine, WAYS[way]))
    by_hand, tried = (statistics.median(times[1:]) for times in taken.values())
    print(f"by hand {by_hand:.2f} s, try {tried:.2f} s: {tried / by_hand:.2f} (target {TARGET})")
    return tried / by_hand > TARGET


if __name__ == "__main__":
    sys.exit(main())
