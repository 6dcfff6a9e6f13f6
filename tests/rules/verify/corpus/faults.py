"""Audio faults. Each takes a random generator and a healthy clip, and returns faulty samples.

A fault picks its variant and parameters anew for each clip. A signal that replaces speech has the
same length and level as the speech, so that it cannot be detected by those alone.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage, signal

from voices import coloured_noise


def times(clip):
    return np.arange(len(clip.samples)) / clip.rate


def log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def one_of(rng, *makers):
    return makers[rng.integers(len(makers))]()


def at_level(clip, samples, decibels=0):
    return samples * clip.rms / np.std(samples) * 10 ** (decibels / 20)


def envelope(samples, rate, seconds=0.02):
    return np.sqrt(np.abs(ndimage.uniform_filter1d(samples ** 2, int(rate * seconds))))


def sounding(clip):
    """Return the sample indexes at which the speech is no more than 10 dB below its RMS."""
    return np.flatnonzero(envelope(clip.samples, clip.rate) > clip.rms * 0.316)


def band_pass(samples, rate, low, high):
    return signal.sosfilt(signal.butter(2, [low, high], "band", fs=rate, output="sos"), samples)


def any_noise(rng, clip):
    noise = coloured_noise(rng, len(clip.samples), clip.rate, rng.choice([0, 0, -1, -2, 1, 2]))
    if rng.random() < 0.25:
        low = log_uniform(rng, 100, 1800)
        return band_pass(noise, clip.rate, low, low * rng.uniform(1.1, 2))
    return noise


def pulses(rng, clip):
    wave = np.sin(2 * np.pi * rng.uniform(2, 10) * times(clip))
    return wave > rng.uniform(-0.5, 0.5) if rng.random() < 0.5 else (1 + wave) ** 2


def any_contour(rng, clip):
    return one_of(rng, lambda: 1, lambda: pulses(rng, clip),
                  lambda: envelope(clip.samples, clip.rate))


def harmonics(rng, clip, hertz):
    turns = np.cumsum(np.broadcast_to(hertz, len(clip.samples))) / clip.rate
    turn = (turns - np.floor(turns)).astype(np.float32)
    return one_of(rng, lambda: turn - 0.5, lambda: np.sign(turn - 0.5),
                  lambda: np.sin(np.pi * turn) - 2 / np.pi,
                  lambda: sum(np.sin(2 * np.pi * n * turn) / n for n in (1, 2, 3)))


def steady_noise(rng, clip):
    return at_level(clip, any_noise(rng, clip))


def pulsed_noise(rng, clip):
    return at_level(clip, any_noise(rng, clip) * pulses(rng, clip))


def noise_with_the_level_of_speech(rng, clip):
    return at_level(clip, any_noise(rng, clip) * envelope(clip.samples, clip.rate))


def noise_with_the_spectrum_of_speech(rng, clip):
    """A noise vocoder, which sounds like a whisper."""
    noise = rng.standard_normal(len(clip.samples))
    edges = np.geomspace(100, 3900, rng.integers(3, 8))
    return at_level(clip, sum(
        band_pass(noise, clip.rate, low, high) / np.sqrt(high - low)
        * envelope(band_pass(clip.samples, clip.rate, low, high), clip.rate, 0.03)
        for low, high in zip(edges, edges[1:])))


def noise_over_speech(rng, clip):
    return clip.samples + at_level(clip, any_noise(rng, clip), rng.uniform(-3, 10))


def tone(rng, clip):
    """One or two sine waves that are steady, glide, or play a tune."""
    t = times(clip)
    notes = rng.uniform(0.6, 1.6, len(t))[(t * rng.uniform(3, 8)).astype(int)]
    hertz = log_uniform(rng, 100, 1500) * (np.ones(len(t)), 0.6 + t / t[-1], notes)[rng.integers(3)]
    phase = 2 * np.pi * np.cumsum(hertz) / clip.rate
    wave = np.sin(phase) + rng.integers(2) * np.sin(phase * rng.uniform(1.2, 1.6))
    return at_level(clip, wave * any_contour(rng, clip))


def hum(rng, clip):
    """Mains hum, or a buzz at the pitch of a voice that may waver as a voice does."""
    waver = 1 + rng.uniform(0, 0.15) * np.sin(2 * np.pi * rng.uniform(0.5, 5) * times(clip))
    hertz = (50, 60, 100, 120, rng.uniform(80, 250), rng.uniform(80, 250) * waver)[rng.integers(6)]
    return at_level(clip, harmonics(rng, clip, hertz) * any_contour(rng, clip))


def hum_over_speech(rng, clip):
    wave = harmonics(rng, clip, rng.choice([50, 60, 100, 120])) if rng.random() < 0.5 else \
        np.sin(2 * np.pi * log_uniform(rng, 100, 3500) * times(clip))
    return clip.samples + at_level(clip, wave, rng.uniform(-6, 6))


def click_train(rng, clip, per_second):
    """At least six clicks, evenly spaced or not, of one sample or of up to 2 ms."""
    n = len(clip.samples)
    count = max(int(n / clip.rate * per_second), 6)
    train = np.zeros(n)
    places = rng.integers(n, size=count) if rng.random() < 0.5 else \
        ((np.arange(count) + 0.5) * n / count).astype(int)
    train[places] = rng.choice([-1, 1], count) if rng.random() < 0.5 else 1
    width = rng.choice([1, clip.rate // 2000, clip.rate // 500])
    return np.convolve(train, np.exp(-3 * np.arange(width) / width), "same")


def clicks(rng, clip):
    return at_level(clip, click_train(rng, clip, log_uniform(rng, 3, 100)))


def clicks_over_speech(rng, clip):
    height = np.max(np.abs(clip.samples)) * rng.uniform(1, 3)
    return clip.samples + click_train(rng, clip, log_uniform(rng, 4, 30)) * height


def loop(rng, clip):
    """Repeat a piece of 30 to 600 ms, from the start or after some good speech.

    No two repetitions are exactly alike.
    """
    start = rng.choice(sounding(clip)[:len(sounding(clip)) * 2 // 3])
    piece = clip.samples[start:start + int(log_uniform(rng, 0.03, 0.6) * clip.rate)]
    before = clip.samples[:start * rng.integers(2)]
    n = max(len(clip.samples) - len(before), 4 * len(piece), int(1.5 * clip.rate))
    repeated = np.resize(piece, n) + rng.standard_normal(n) * np.std(piece) * rng.choice([0, 0.03])
    return np.concatenate([before, repeated])


def swapped_bytes(rng, clip):
    """Samples with the wrong byte order, or read from an odd offset."""
    if rng.random() < 0.5:
        return clip.pcm.byteswap() / 32768
    return np.frombuffer(clip.pcm.tobytes()[1:-1], "<i2") / 32768


def clipping(rng, clip):
    """Speech driven 20 to 40 dB past full scale and clipped, hard or soft.

    The result may also be attenuated and filtered.
    """
    driven = clip.samples / np.max(np.abs(clip.samples)) * 10 ** (rng.uniform(20, 40) / 20)
    clipped = np.clip(driven, -1, 1) if rng.random() < 0.7 else np.tanh(driven)
    if rng.random() < 0.3:
        clipped = signal.sosfiltfilt(signal.butter(4, 0.7, output="sos"), clipped)
    return clipped * rng.choice([1, 0.5, 0.1])


def cut_off(rng, clip):
    """Speech that is cut off in the middle of a sound."""
    places = sounding(clip)
    return clip.samples[:places[int(len(places) * rng.uniform(0.3, 0.9))]]


def cut_off_anywhere(rng, clip):
    """Speech that is cut off at any point, in a sound or in a pause."""
    first, *_, last = sounding(clip)
    return clip.samples[:int(first + (last - first) * rng.uniform(0.3, 0.9))]


def cut_off_and_padded(rng, clip):
    return np.concatenate([cut_off(rng, clip), np.zeros(clip.rate // 3)])


def dead_tail(rng, clip):
    """Speech followed by 2.5 to 6 s of digital silence, a constant, faint noise or faint hum."""
    t = np.arange(int(rng.uniform(2.5, 6) * clip.rate)) / clip.rate
    tail = one_of(rng, lambda: 0 * t, lambda: 0 * t + 1,
                  lambda: coloured_noise(rng, len(t), clip.rate, 0),
                  lambda: 2 * (100 * t - np.round(100 * t)))
    return np.concatenate([clip.samples, tail * clip.rms * 10 ** (rng.uniform(-50, -25) / 20)])


def copy_of(rng, clip):
    """Return the same audio labelled with a different text.

    A clip of sentence length may be slightly altered, so that the samples are not identical.
    """
    first, *_, last = sounding(clip)
    samples = clip.samples
    if last - first > 1.2 * clip.rate and rng.random() < 0.5:
        samples = np.concatenate([np.zeros(rng.integers(clip.rate // 4)), samples * 0.8])
        samples += rng.standard_normal(len(samples)) * clip.rms / 300
    other = "".join(chr(ord(c) + 1) if c.isalpha() else c for c in clip.text)
    return replace(clip, text=other, samples=samples)


def by_name(*faults):
    return {fault.__name__.replace("_", " "): fault for fault in faults}


FAULTS = by_name(steady_noise, pulsed_noise, tone, hum, clicks, clicks_over_speech, loop,
                 swapped_bytes, clipping, cut_off, dead_tail)
# These faults are used only for the table in docs/speech.md. The last two often sound like the end
# of a shorter sentence.
MORE_FAULTS = by_name(noise_with_the_level_of_speech, noise_with_the_spectrum_of_speech,
                      noise_over_speech, hum_over_speech, cut_off_anywhere, cut_off_and_padded)
