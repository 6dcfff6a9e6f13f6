"""Measures how long verify.speech takes to analyze a clip, relative to the clip's duration."""

import array
import json
import shutil
import subprocess
import tempfile
import wave

from sample import Argv, Bench, Command, Unavailable

SENTENCE = "The morning train left the station a few minutes before the rain began."
STORY = ("Nobody expected the old lighthouse to shine again after so many winters. The keeper had "
         "left, the stairs had rotted, and gulls were nesting in the lamp room. One evening a girl "
         "from the village rowed across with a can of oil and a box of matches. She counted the "
         "steps as she climbed, and wrote the total in her green notebook. By midnight every boat "
         "in the bay had turned to look, and the harbor master was hunting for his boots.")
ESPEAK_RATE = 22050


def write_speech(path: str, text: str, rate: int) -> float:
    """Write the text as a WAV file spoken by espeak-ng. Returns its length in seconds."""
    said = subprocess.run(["espeak-ng", "--stdout", text], capture_output=True, check=True).stdout
    samples, step = array.array("h", said[44:]), ESPEAK_RATE / rate
    with wave.open(path, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(array.array("h", (samples[int(i * step)]
                                           for i in range(int(len(samples) / step)))))
    return len(samples) / ESPEAK_RATE


def listen(bench: Bench) -> None:
    program = bench.build / "bench/listen"
    if not (program.exists() and shutil.which("espeak-ng")):
        raise Unavailable("it needs bench/listen and espeak-ng")
    with tempfile.TemporaryDirectory() as directory:
        lengths: dict[Command, float] = {}
        for text, rate in (SENTENCE, ESPEAK_RATE), (SENTENCE, 48000), (STORY, 48000):
            path = f"{directory}/{len(lengths)}.wav"
            argv: Argv = [program, text, path]
            seconds = write_speech(path, text, rate)
            # Check that the clip passes, because an analysis that stops early would look fast.
            (clip,) = json.loads(subprocess.check_output(argv))
            if clip["fault"] or clip["doubt"]:
                raise Unavailable(f"the speech does not pass: {clip}")
            lengths[bench.command(f"{seconds:.1f} s at {rate} Hz", argv)] = seconds
        for (command, seconds), took in zip(lengths.items(), bench.interleave(*lengths)):
            bench.target(f"judging / {command.label}", 100 * took.wall / seconds, 1, "%")
