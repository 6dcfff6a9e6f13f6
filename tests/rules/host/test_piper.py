"""Tests planning for wyoming-piper: its voices, its volume and its CPU-only image."""

import json
import shutil

import pytest

from hosts.written import audit, troubles, unit
from models import piper_voice

PIPER = ["--engine", "piper", "--user", "tts"]
IMAGE = "docker.io/rhasspy/wyoming-piper:latest"


@pytest.fixture
def voice(reference):
    return piper_voice(reference.directory)


def check(host, voice):
    return host.check("--engine", "piper", "--rootful", "--model", voice)


def quadlet(host, *args):
    result = host.run("generate", "--print", "quadlet", *PIPER, *args)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines(), result.stderr


def test_a_voice_is_mounted_with_its_settings(reference, voice):
    report = check(reference, voice)
    assert troubles(report) == {} and report.status("model.settings") == "pass"
    assert report["plan"]["backend"] == "cpu"

    lines, _ = quadlet(reference, "--model", voice, "--model", f"{voice}.json", "--force")
    for name in (voice.name, f"{voice.name}.json"):
        assert lines.count(f"Volume={voice.parent}/{name}:/models/{name}:ro") == 1
    assert next(s for s in lines if s.startswith("Exec=")).endswith(f"--voice /models/{voice.name}")


def test_without_a_model_the_default_voice_is_kept_in_a_volume(reference):
    lines, said = quadlet(reference)

    assert said == "" and "EDIT-ME" not in "".join(lines)
    assert "Volume=tts-engine-data:/data" in lines and "PublishPort=127.0.0.1:10200:10200" in lines
    assert next(s for s in lines if s.startswith("Exec=")).endswith("en_US-ljspeech-medium")
    assert "Volume=tts-engine-data:/data" not in quadlet(reference, "--volume", "/srv:/data")[0]


def without(settings, key):
    return json.dumps({name: value for name, value in settings.items() if name != key})


@pytest.mark.parametrize("damage, words", [
    (None, "does not exist"),
    (lambda s: "", "not JSON"),
    (lambda s: "<!DOCTYPE html>", "not JSON"),
    (lambda s: json.dumps(s)[:-20], "not JSON"),
    (lambda s: "[]", "no usable"),
    (lambda s: without(s, "phoneme_id_map"), "no usable phoneme_id_map"),
    (lambda s: json.dumps({**s, "audio": {"sample_rate": "22050"}}), "no usable audio.sample_rate"),
])
def test_settings_that_piper_cannot_load(reference, voice, damage, words):
    path = voice.with_suffix(".onnx.json")
    if damage:
        path.write_text(damage(json.loads(path.read_text())))
    else:
        path.unlink()
    report = check(reference, voice)

    assert report.rules("fail") == {"model.settings"}
    assert words in report.rule("model.settings")["message"]
    assert reference.run("generate", "--print", "quadlet", *PIPER, "--model", voice).stdout == ""


@pytest.mark.parametrize("damage, words", [
    (lambda whole: whole[:5000], "cut off"),
    (lambda whole: whole[:-4], "not an ONNX model"),
    (lambda whole: b"\xff" * 100, "not an ONNX model"),
    (lambda whole: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
])
def test_a_voice_that_is_not_whole(reference, voice, damage, words):
    voice.write_bytes(damage(voice.read_bytes()))
    finding = check(reference, voice).rule("model.file")

    assert finding["status"] == "fail" and words in finding["message"]


@pytest.mark.parametrize("choice", [["--device", "nvidia"], ["--backend", "cuda"]])
def test_the_published_image_cannot_use_a_gpu(reference, choice):
    refused = reference.check(*PIPER, *choice)
    assert refused.returncode == 1 and "only on the CPU" in json.dumps(refused["findings"])

    own = reference.check(*PIPER, *choice, "--image", "localhost/piper-gpu")
    assert (own.returncode, own["plan"]["backend"]) == (0, "cuda")


@pytest.mark.parametrize("lines, image, expected", [
    (["AddDevice=nvidia.com/gpu=0"], IMAGE, {"unit.image": ("fail", 2)}),
    (["AddDevice=nvidia.com/gpu=0"], "localhost/piper-gpu", {}),
    ([], IMAGE, {}),
])
def test_audit_of_a_piper_unit(reference, lines, image, expected):
    report = audit(reference, unit(*lines, "Exec=--voice a", image=image))

    assert troubles(report) == expected
    assert image != IMAGE or report["plan"]["engine"] == "piper"


def command_line(host, *args):
    return next(line for line in quadlet(host, *args)[0] if line.startswith("Exec="))


@pytest.fixture
def voices(reference, voice):
    """A directory with two voices."""
    folder = reference.directory / "voices"
    folder.mkdir()
    for name in ("de_DE-anna-low", "en_GB-bert-low"):
        for suffix in (".onnx", ".onnx.json"):
            shutil.copy(voice.with_suffix(suffix), folder / f"{name}{suffix}")
    return folder


def test_every_voice_of_a_folder_is_mounted(reference, voices):
    lines, _ = quadlet(reference, "--model", voices)

    for file in voices.iterdir():
        assert f"Volume={file}:/models/{file.name}:ro" in lines
    assert troubles(check(reference, voices)) == {}


@pytest.mark.parametrize("name, expected", [
    (None, "/models/de_DE-anna-low.onnx"),
    ("en_GB-bert-low", "/models/en_GB-bert-low.onnx"),
    ("en_GB-bert-low.onnx", "/models/en_GB-bert-low.onnx"),
    ("en_GB-cori-high", "en_GB-cori-high"),
])
def test_the_default_voice(reference, voices, name, expected):
    chosen = ["--voice", name] if name else []
    assert command_line(reference, "--model", voices, *chosen).endswith(f"--voice {expected}")


def test_added_arguments_and_the_voice_are_saved(reference):
    folder = reference.directory / "tts"

    def generate(*args):
        result = reference.run("generate", "--force", *args)
        assert result.returncode == 0, result.stderr
        lines = (folder / "tts-engine.container").read_text().splitlines()
        return next(line for line in lines if line.startswith("Exec=")).split("--voice ")[1]

    assert generate(*PIPER, "--voice", "en_GB-cori-high", "--arg", "--length-scale", "--arg", "1.2",
                    "--output-dir", folder) == "en_GB-cori-high --length-scale 1.2"
    for _ in range(2):
        assert generate("--from", folder, "--arg", "--debug") == (
            "en_GB-cori-high --length-scale 1.2 --debug")


@pytest.mark.parametrize("args, cause", [
    (["--arg", "--length-scale 1.2"], "--arg takes one word"),
    (["--arg", "--api-key", "--arg", "a1b2c3d4e5f6"], "looks like a secret"),
    (["--voice", "voices/a.onnx"], "use --model for a file"),
    (["--voice", "a", "--exec", "--voice b"], "set the voice in --exec"),
    (["--engine", "kokoro", "--voice", "af_heart"], "no default voice"),
    (["--voice", "VOICE"], "--voice takes a name"),
    (["--arg", "--uri=tcp://0.0.0.0:9999"], "--uri is already set"),
    (["--engine", "kokoro", "--arg", "--debug"], "no command line to add to"),
])
def test_what_would_not_take_effect_is_refused(reference, args, cause):
    engine = [] if "--engine" in args else ["--engine", "piper"]
    result = reference.run("generate", "--print", "quadlet", *engine, *args)

    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr and "a1b2c3" not in result.stderr


@pytest.mark.parametrize("args, status, hint", [
    (["--exec", "--length-scale 1.2"], 0, "give each word by --arg"),
    (["--model", "en_GB-cori-high"], 1, "pass --voice en_GB-cori-high"),
])
def test_a_mistaken_option_points_to_the_right_one(reference, args, status, hint):
    result = reference.run("generate", *PIPER, *args, "--output-dir", reference.directory / "tts")

    assert result.returncode == status and hint in " ".join(result.stderr.split())


def test_another_engine_gets_neither_the_voice_nor_the_added_arguments(reference):
    folder = reference.directory / "tts"
    reference.run("generate", *PIPER, "--voice", "en_GB-cori-high", "--arg", "--debug",
                  "--output-dir", folder).check_returncode()
    result = reference.run("generate", "--from", folder, "--engine", "vllm-omni",
                           "--device", "3090", "--print", "quadlet")

    assert result.returncode == 0, result.stderr
    assert "Exec=serve " in result.stdout and "--debug" not in result.stdout


@pytest.mark.parametrize("voice, warned", [("thorsten", True), ("de_DE-thorsten-medium", False)])
def test_a_voice_that_cannot_be_downloaded_by_that_name(reference, voice, warned):
    result = reference.run("generate", "--engine", "piper", "--voice", voice, "--print", "quadlet")

    assert voice in result.stdout and ("cannot download it" in result.stderr) == warned
