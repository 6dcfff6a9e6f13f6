"""Tests version constraints between packages, and CTranslate2, in Containerfiles."""

import pytest

from .gpus import fixes

CUDA = "nvidia/cuda:12.6.3-{}-ubuntu24.04"


@pytest.mark.parametrize("installs, expected", [
    (["TTS==0.22.0 torch==2.6.0"], "fail"), (["TTS==0.22.0 torch==2.5.1"], "pass"),
    (["TTS torch==2.6.0"], "fail"), (["torch==2.1.2 numpy==2.0.0"], "fail"),
    (["torch==2.1.2 numpy==1.26.4"], "pass"), (["torch==2.1.2 numpy"], "unknown"),
    (["torch==2.8.0 numpy"], None),
    (["torch==2.5.1 torchaudio==2.5.1", "torch==2.8.0"], "fail"),
    (["torch==2.5.1 torchaudio==2.5.1", "torch==2.8.0 torchaudio==2.8.0"], None),
    (["torch==2.16.0 torchaudio==2.11.1"], None)])
def test_bounds(sites, installs, expected):
    report = sites.dockerfile("sm_86", *(f"RUN pip install {line}" for line in installs),
                              base="python:3.11-slim")
    assert report.status("image.bounds") == expected


@pytest.mark.parametrize("python, line, expected", [
    ("3.13", "pip install torch==2.4.1", "fail"), ("3.12.4", "pip install torch==2.4.1", None),
    ("3.10", "pip install torch==2.15.0", "fail"), ("3.11", "pip install torch==2.15.0", None),
    ("3.13", "pip install torch==2.4.1 && pip install torch==2.8.0", "fail"),
    ("3.13", "/usr/bin/python3 -m venv /v && /v/bin/pip install torch==2.4.1", None),
    ("3.15", "pip install torch==2.17.0", None),
    ("3.13", "python3.11 -m pip install torch==2.4.1", None),
    ("3.13", "uv venv --python 3.11 && uv pip install torch==2.4.1", None)])
def test_pytorch_needs_a_wheel_for_the_python(sites, python, line, expected):
    report = sites.dockerfile("sm_86", f"RUN {line}", base=f"python:{python}-slim")
    assert report.status("image.bounds") == expected


def test_a_variable_lifts_a_bound(sites):
    report = sites.dockerfile("sm_86", "RUN pip install TTS==0.22.0 torch==2.6.0",
                              "ENV TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1")
    assert report.rules("fail") == set()


@pytest.mark.parametrize("pin, base, arch, expected", [
    ("4.5.0", "cudnn-runtime", "sm_86", "pass"), ("4.5.0", "runtime", "sm_86", "fail"),
    ("4.4.0", "cudnn-runtime", "sm_86", "fail"), ("4.6.3", "runtime", "sm_120", "pass"),
    ("4.6.3", "base", "sm_86", "fail"), ("4.9.5", "runtime", "sm_52", "fail"),
    (None, "runtime", "sm_86", "unknown"), (None, "base", "sm_86", "warn")])
def test_faster_whisper_runs_on_ctranslate2(sites, pin, base, arch, expected):
    line = "RUN pip install faster-whisper" + (f" ctranslate2=={pin}" if pin else "")
    finding = sites.dockerfile(arch, line, base=CUDA.format(base)).rule("image.framework")
    assert (finding["status"], finding["evidence"]["package"]) == (expected, "ctranslate2")
    assert expected != "fail" or "torch" not in fixes(finding)


def test_faster_whisper_without_cuda_is_for_the_cpu(sites):
    line = "RUN pip install faster-whisper ctranslate2==4.5.0"
    assert sites.dockerfile("sm_86", line).rules("fail", "warn") == set()

    report = sites.compose("sm_86", "localhost/stt", "build: .",
                           beside={"Dockerfile": f"FROM python:3.12-slim\n{line}\n"})
    assert "needs CUDA's libraries" in report.rule("image.framework")["message"]
