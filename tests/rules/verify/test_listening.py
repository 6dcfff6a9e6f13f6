"""Tests verify.speech with one clear case of each fault and of each doubtful result.

test_corpus.py tests the detection rates.
"""

import array
import math
import random
import struct

import pytest

from .servers import Speaker, espeak, wav

RATE = 16000
TEXT = "The morning train left the station a few minutes before the rain began."


class Player(Speaker):
    """Answers with the WAV file that make(text) returns."""

    def __init__(self, make):
        super().__init__("generic")
        self.make = make

    def speak(self, request):
        request.reply(self.make(request.body["input"]))


def hear(host, make, *texts):
    options = [word for text in texts or [TEXT] for word in ("--text", text)]
    with Player(make) as server:
        report = host.report("verify", "--url", server.url, "--max-rtf", 1000,
                             "--runs", len(options) // 2, *options)
    return report.returncode, report.rule("verify.speech")


def as_wav(samples, rate=RATE):
    return wav(array.array("h", (max(min(int(s), 32767), -32768) for s in samples)), rate)


def noise(n, level=3000):
    rng = random.Random(n)
    return [rng.gauss(0, level) for _ in range(n)]


def sine(n, hertz, level=4000):
    return [level * math.sin(2 * math.pi * hertz * i / RATE) for i in range(n)]


def clicks(n):
    return [30000 * (i % 2000 == 1000) for i in range(n)]


def mix(speech, other, gain=0.5):
    return [gain * a + b for a, b in zip(speech, other)]


def loudest(speech):
    """Return the sample index of a loud point in the second half of the speech."""
    return max(range(len(speech) // 2, len(speech), 100),
               key=lambda i: sum(map(abs, speech[i - 200:i])))


def swapped(speech):
    return struct.unpack(f">{len(speech)}h", speech.tobytes())


FAULTS = {
    "steady noise": ("noise", "noise in place of speech", lambda s: noise(len(s))),
    "pulsed noise": ("noise", "noise in place of speech",
                     lambda s: [x * (i // 2000 % 2) for i, x in enumerate(noise(len(s)))]),
    "tone": ("tone", "a tone in place of speech", lambda s: sine(len(s), 440)),
    "buzz": ("tone", "a hum or buzz", lambda s: [i % 160 * 50 - 4000 for i in range(len(s))]),
    "clicks over speech": ("clicks", "clicks in", lambda s: mix(s, clicks(len(s)), 0.3)),
    "loop": ("loop", "sound that repeats itself every", lambda s: s[2000:8400] * 10),
    "swapped bytes": ("swapped", "byte-swapped samples", swapped),
    "clipping": ("clipping", "heavy clipping", lambda s: [20 * x for x in s]),
    "hum over speech": ("hum", "a steady hum at 1000 Hz",
                        lambda s: mix(s, sine(len(s), 1000, 900))),
    "noise over speech": ("background", "background noise", lambda s: mix(s, noise(len(s), 900))),
    "cut off": ("cut-off", "cut off after", lambda s: s[:loudest(s)]),
    "dead tail": ("dead-tail", "silence or noise for 4.", lambda s: [*s, *noise(4 * RATE, 20)]),
}
DOUBTS = {
    "unvoiced": ("a whisper or noise",
                 lambda s: [*s[:2 * RATE], *noise(24000, 2000), *s[2 * RATE:]]),
    "unclean": ("background noise", lambda s: mix(s, noise(len(s), 470))),
    "unfinished": ("s of speech for a text that needs", lambda s: [*s[:20000], *[0] * RATE]),
    "gap": ("a gap of 4.", lambda s: [*s[:2 * RATE], *[0] * 4 * RATE, *s[2 * RATE:]]),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_named(host, kind):
    name, words, spoil = FAULTS[kind]
    status, finding = hear(host, lambda text: as_wav(spoil(espeak(text, RATE))))

    assert (status, finding["evidence"]["clips"][0]["fault"]) == (1, name)
    assert finding["evidence"]["faults"][name] == 1
    assert words in finding["message"] and finding["fix"]["summary"]


@pytest.mark.parametrize("name", DOUBTS)
def test_what_is_unclear_is_not_proven(host, name):
    words, spoil = DOUBTS[name]
    status, finding = hear(host, lambda text: as_wav(spoil(espeak(text, RATE))))

    assert (status, finding["status"]) == (3, "unknown")
    assert (finding["evidence"]["unproven"], finding["evidence"]["clips"][0]["doubt"]) == (1, name)
    assert words in finding["message"] and finding["fix"]["summary"]


def test_one_steady_syllable_is_not_proven(host):
    fading = [x * (1 - i / 5000) for i, x in enumerate(sine(5000, 200))]
    status, finding = hear(host, lambda text: as_wav([*fading, *[0] * 4000]), "Oh.")

    assert (status, finding["evidence"]["clips"][0]["doubt"]) == (3, "monotonous")


def test_a_clip_that_cannot_be_listened_to_is_not_proven(host):
    status, finding = hear(host, lambda text: as_wav(espeak(text, 2000), 2000))

    assert status == 3 and "at 2000 Hz is outside the range that can be" in finding["message"]


@pytest.mark.parametrize("gain, padding", [(1, 0), (0.7, 1234)])
def test_one_clip_for_different_texts_fails(host, gain, padding):
    other = "Would you please close the window, and bring me a glass of water?"

    def make(text):
        said = espeak(TEXT, RATE)
        return as_wav(said if text == TEXT else [*[0] * padding, *(gain * x for x in said)])
    status, finding = hear(host, make, TEXT, other)

    assert status == 1
    assert finding["message"] == f'1 of 2: the same audio for "{other}" as for "{TEXT}"'


def test_one_clip_for_two_spellings_of_a_text_passes(host):
    status, finding = hear(host, lambda text: as_wav(espeak("It is 21 degrees.", RATE)),
                           "It is 21 degrees.", "IT IS TWENTY-ONE DEGREES")

    assert (status, finding["status"]) == (0, "pass")


def test_a_text_that_repeats_itself_is_no_loop(host):
    repeated = as_wav(espeak("Testing.", RATE) * 4)

    assert hear(host, lambda text: repeated, "Testing. " * 4)[0] == 0
    assert "repeats itself" in hear(host, lambda text: repeated, TEXT)[1]["message"]


@pytest.mark.parametrize("rate, gain", [(8000, 1), (48000, 1), (22050, 0.05)])
def test_speech_passes_at_any_rate_and_when_it_is_quiet(host, rate, gain):
    assert hear(host, lambda text: as_wav((gain * x for x in espeak(text, rate)), rate))[0] == 0


@pytest.mark.parametrize("left, right", [(0, 1), (1, -1)])
def test_stereo_passes_with_one_channel_silent_or_inverted(host, left, right):
    def make(text):
        file = as_wav(x * gain for x in espeak(text, RATE) for gain in (left, right))
        return file[:22] + struct.pack("<HIIH", 2, RATE, 4 * RATE, 4) + file[34:]

    assert hear(host, make)[0] == 0


def with_sizes(file, riff, data):
    return file[:4] + struct.pack("<I", riff) + file[8:40] + struct.pack("<I", data) + file[44:]


@pytest.mark.parametrize("riff, data", [(0, 0), (36, 0), (0xffffffff, 0xffffffff)])
def test_a_streamed_wav_is_read_to_its_end(host, riff, data):
    said = espeak(TEXT, RATE)
    status, finding = hear(host, lambda text: with_sizes(as_wav(said), riff, data))

    assert status == 0
    assert finding["evidence"]["clips"][0]["seconds"] == pytest.approx(len(said) / RATE, abs=1e-4)


@pytest.mark.parametrize("riff, data", [(0, 0), (36, 0), (0xffffffff, 0xffffffff)])
def test_a_bare_header_fails(host, riff, data):
    status, finding = hear(host, lambda text: with_sizes(as_wav([]), riff, data))

    assert (status, finding["message"]) == (1, "1 of 1: no audio in a reply of 44 bytes")
