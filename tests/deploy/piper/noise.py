"""Runs wyoming-piper, but replaces its audio with noise, as a miscompiled backend might."""

import os
import runpy

from wyoming.audio import AudioChunk

make_event = AudioChunk.event


def make_noisy_event(chunk):
    chunk.audio = os.urandom(len(chunk.audio))
    return make_event(chunk)


AudioChunk.event = make_noisy_event
runpy.run_module("wyoming_piper", run_name="__main__")
