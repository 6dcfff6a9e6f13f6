"""Healthy speech: what Piper and espeak-ng say, at many pitches, speeds, levels and rates."""

import functools
import io
import json
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig
from scipy import signal
from scipy.io import wavfile

ENGLISH = (
    "The morning train left the station a few minutes before the rain began.",
    "Would you please close the window, and bring me a glass of water?",
    "Nobody expected the old lighthouse to shine again after so many winters.",
    "She counted the boxes twice, then wrote the total in her green notebook.",
    "We were away all year, and nobody knew.",
    "Six thick fish sticks sit on the shelf.",
    "It is 21 degrees. The door is locked.",
    "Turned off the lights.",
    "Good morning!",
    "Yes.",
)
TEXTS = {
    "en": ENGLISH,
    "de": ("Der Zug fährt heute erst um halb acht vom zweiten Gleis ab.",
           "Kannst du bitte das Fenster schließen? Es zieht.", "Guten Abend.", "Nein."),
    "fr": ("Le boulanger ouvre sa boutique bien avant le lever du soleil.",
           "Où as-tu mis les clés de la voiture, hier soir ?", "Merci beaucoup.", "Oui."),
    "ru": ("Вечером над рекой поднялся густой белый туман.",
           "Закройте, пожалуйста, дверь и включите свет.", "Добрый день.", "Да."),
    "cmn": ("今天天气很好，我们一起去公园散步吧。", "请把窗户关上，外面风很大。", "早上好。", "谢谢。"),
    "es": ("Mañana por la tarde iremos al mercado a comprar naranjas.",
           "¿Puedes apagar la luz de la cocina, por favor?", "Buenas noches.", "Hola."),
    "pl": ("Wczoraj wieczorem przeczytałem książkę o starych zamkach.",
           "Proszę zamknąć okno, bo zaczyna padać deszcz.", "Dzień dobry.", "Tak."),
    "hi": ("आज सुबह बाज़ार में बहुत भीड़ थी और मौसम अच्छा था।",
           "कृपया दरवाज़ा बंद कर दीजिए, बाहर ठंड है।", "शुभ रात्रि।", "नमस्ते।"),
    "tr": ("Yarın sabah erkenden kalkıp denize doğru yürüyeceğiz.",
           "Lütfen kapıyı kapatır mısın, içerisi çok soğuk.", "İyi akşamlar.", "Evet."),
    "ko": ("오늘 아침에는 비가 많이 내려서 버스를 탔습니다.", "창문을 닫고 불을 꺼 주세요.",
           "감사합니다.", "좋아요."),
}
PIPER_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
# Voices and languages that were not used to tune the detection thresholds.
HELD_OUT = ("en_GB-cori-high", "es", "pl", "hi", "tr", "ko")

VARIANTS = ("", "+m1", "+m3", "+m7", "+f1", "+f2", "+f4", "+f5", "+klatt", "+klatt2")
RATES = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000)
TEXTS_PER_VOICE, CLIPS_PER_SYNTHESIS, CLIPS_PER_LANGUAGE = 5, 6, 12


@dataclass(frozen=True)
class Clip:
    voice: str
    text: str
    samples: np.ndarray  # mono, where full scale is 1
    rate: int
    stereo: bool = False
    how: str = ""

    @functools.cached_property
    def rms(self):
        return np.std(self.samples)

    @property
    def pcm(self):
        return np.clip(np.round(self.samples * 32768), -32768, 32767).astype("<i2")

    def wav(self):
        file = io.BytesIO()
        wavfile.write(file, self.rate, np.stack([self.pcm] * 2, 1) if self.stereo else self.pcm)
        return file.getvalue()


@functools.cache
def noise_loop(rate, slope):
    size = 1 << 18
    gain = np.maximum(np.fft.rfftfreq(size, 1 / rate), 30) ** (slope / 2)
    noise = np.fft.irfft(np.fft.rfft(np.random.default_rng(rate).standard_normal(size)) * gain)
    return noise / np.std(noise)


def coloured_noise(rng, n, rate, slope):
    """Noise of unit RMS whose power goes as frequency ** slope: 0 is white, and -2 is brown."""
    noise = noise_loop(rate, slope)
    return np.resize(np.roll(noise, rng.integers(len(noise))), n)


def vary(rng, clip, pitch=1):
    """The clip at another rate and level, and half of the time with a little noise."""
    rate, rms_db, snr_db = int(rng.choice(RATES)), rng.uniform(-48, -16), rng.uniform(20, 40)
    samples = signal.resample_poly(clip.samples, rate // 25, round(clip.rate * pitch / 250) * 10)
    how = f"{clip.how}, played at {pitch:.2f}, {rate} Hz, {rms_db:.0f} dB"
    if rng.random() < 0.5:
        noise = coloured_noise(rng, len(samples), rate, rng.choice([0, -1, -2]))
        samples = samples + noise * np.std(samples) * 10 ** (-snr_db / 20)
        how += f", noise {snr_db:.0f} dB below"
    gain = min(10 ** (rms_db / 20) / np.std(samples), 0.99 / np.max(np.abs(samples)))
    return replace(clip, samples=samples * gain, rate=rate, stereo=rng.random() < 0.2, how=how)


def load_piper(rng, name):
    """Load a Piper voice.

    The model generates random noise, so ONNX Runtime is seeded. It gets one thread, because a
    second would busy-wait.
    """
    path = Path(sys.prefix) / "voices" / f"{name}.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(int(rng.integers(1 << 31)))
    return PiperVoice(onnxruntime.InferenceSession(path, options),
                      PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_text())))


def piper_clips(rng, name):
    voice = load_piper(rng, name)
    for text in map(str, rng.choice(ENGLISH, TEXTS_PER_VOICE, replace=False)):
        config = SynthesisConfig(length_scale=rng.uniform(0.8, 1.25))
        parts = voice.synthesize(text, config)
        samples = np.concatenate([part.audio_float_array for part in parts])
        clip = Clip(name, text, samples, voice.config.sample_rate,
                    how=f"length {config.length_scale:.2f}")
        yield clip
        for _ in range(CLIPS_PER_SYNTHESIS - 1):
            yield vary(rng, clip, pitch=rng.uniform(0.85, 1.2))


def espeak_clips(rng, language):
    for number in range(CLIPS_PER_LANGUAGE):
        text = TEXTS[language][number % len(TEXTS[language])]
        options = ["-v", language + rng.choice(VARIANTS), "-p", str(rng.integers(10, 100)),
                   "-s", str(rng.integers(120, 230))]
        said = subprocess.run(["espeak-ng", "--stdout", "--stdin", "-a", "60", *options],
                              input=text.encode(), capture_output=True, check=True).stdout
        samples = np.frombuffer(said[44:], "<i2") / 32768
        yield vary(rng, Clip(language, text, samples, 22050, how=" ".join(options)))


def healthy_clips(rng):
    for name in PIPER_VOICES:
        yield from piper_clips(rng, name)
    for language in TEXTS:
        yield from espeak_clips(rng, language)
