"""Planning for wyoming-piper: its voices, its volume, and its image for the CPU alone."""

import json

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
