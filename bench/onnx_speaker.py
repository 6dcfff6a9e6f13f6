"""Prints the real-time factor of one Piper voice or of Kokoro on this CPU.

    onnx_speaker.py MODEL.onnx THREADS [TOKENIZER.json]

Run it with the Python of the voices rig. If a tokenizer is given, the model is taken to be Kokoro.
Kokoro gets a neutral style vector, since the voice does not affect the work per second of audio.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median
from typing import Callable

import numpy
import onnxruntime
from piper import PiperConfig, PiperVoice
from piper.phonemize_espeak import EspeakPhonemizer

SENTENCES = ["The front door is locked, and the lights in the kitchen are off.",
             "Tomorrow will be cloudy, with a high of twelve degrees and light rain in the "
             "evening.",
             "Your timer for the pasta has finished."]
KOKORO_SAMPLE_RATE = 24000

# Synthesizes a sentence, and returns the length of the audio in seconds.
Speaker = Callable[[str], float]


def piper(session: onnxruntime.InferenceSession, model: str) -> Speaker:
    config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_text()))
    voice = PiperVoice(session, config)
    return lambda sentence: sum(len(chunk.audio_float_array) / chunk.sample_rate
                                for chunk in voice.synthesize(sentence))


def kokoro(session: onnxruntime.InferenceSession, tokenizer: str) -> Speaker:
    vocabulary = json.loads(Path(tokenizer).read_text())["model"]["vocab"]
    phonemizer = EspeakPhonemizer()

    def speak(sentence: str) -> float:
        (phonemes,) = phonemizer.phonemize("en-us", sentence)
        tokens = [0, *(vocabulary[p] for p in phonemes if p in vocabulary), 0]
        audio = session.run(None, {"input_ids": numpy.array([tokens]),
                                   "style": numpy.zeros((1, 256), numpy.float32),
                                   "speed": numpy.ones(1, numpy.float32)})[0]
        return audio.size / KOKORO_SAMPLE_RATE
    return speak


def real_time_factor(speak: Speaker, sentence: str) -> float:
    start = time.monotonic()
    seconds = speak(sentence)
    return (time.monotonic() - start) / seconds


def main() -> None:
    model, threads, *tokenizer = sys.argv[1:]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    speak = kokoro(session, *tokenizer) if tokenizer else piper(session, model)
    speak(SENTENCES[-1])
    print(median(real_time_factor(speak, sentence) for sentence in SENTENCES))


if __name__ == "__main__":
    main()
