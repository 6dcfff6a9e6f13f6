"""Tests informal names for devices and models, the handling of typos, and the help text."""

import pytest

import models
from hosts import run


@pytest.mark.parametrize("word, address", [("3090", "0000:01:00.0"), ("RTX 3090", "0000:01:00.0"),
                                           ("rtx3090", "0000:01:00.0"), ("Radeon", "0000:c5:00.0"),
                                           ("arc", "0000:04:00.0"), ("cpu", None)])
def test_a_device_by_its_name(reference, word, address):
    reference.intel_gpu("0000:04:00.0", "xe", "8086:e20b", vram=(12 << 30, 0)).vulkan(
        name="Intel(R) Arc(tm) B580", kind="discrete")
    plan = reference.check("--device", word)["plan"]
    assert plan["device"] == address and plan["backend"]


def test_part_of_a_number_is_no_name(reference):
    assert reference.check("--device", "309").status("device.select") == "fail"
    assert "NVIDIA GeForce RTX 3090" in reference.run("check").stdout.splitlines()[1]


def test_a_folder_of_models(host):
    folder = host.directory / "voices"
    (folder / "deep").mkdir(parents=True)
    models.gguf(folder / "deep/a.gguf", "llama")
    (folder / "README.md").write_text("")
    assert host.check("--engine", "llama", "--model", folder)["plan"]["need_source"] == "models"

    models.gguf(folder / "b.gguf", "llama")
    result = host.run("check", "--engine", "llama", "--model", folder)
    assert result.returncode == 2 and "a.gguf" in result.stderr and "b.gguf" in result.stderr


@pytest.mark.parametrize("args, meant", [
    (["--engine", "kokoro-fastapi"], "kokoro"), (["--engine", "Pipre"], "piper"),
    (["--devcie=x"], "--device"), (["stauts"], "status"), (["--backend", "vulcan"], "vulkan"),
    (["explain", "memory.fits"], "memory.fit"), (["--engine", "zzz"], None)])
def test_a_slip_gets_the_nearest_word(args, meant):
    result = run(*args)
    assert result.returncode == 2 and result.stderr.count("\n") == 1
    assert f"did you mean {meant}?" in result.stderr if meant else "did you" not in result.stderr


def test_help_is_one_screen_and_each_commands_is_grouped():
    lines = run("--help").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80

    headings = [line for line in run("generate", "--help").stdout.splitlines()
                if line.endswith(":")]
    assert headings[0] == "Common options:" and len(headings) > 3
