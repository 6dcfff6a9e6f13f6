"""Tests quirks of upstream images and servers that the engines' profiles must account for."""

import json

import pytest

from hosts import GiB, written

OLD_DRIVER = {"driver": "550.163.01", "cuda": "12.4"}
PIPER = "localhost/my-piper:1"
LOCALAI = ["--engine", "localai", "--device", "nvidia"]
PUBLIC_BIND = "LOCALAI_ALLOW_INSECURE_PUBLIC_BIND=true"


@pytest.mark.parametrize("image, cuda", [
    ("ghcr.io/remsky/kokoro-fastapi-gpu", "12.6"),
    ("ghcr.io/remsky/kokoro-fastapi-gpu:latest-cu128", "12.8"),
    ("ghcr.io/ggml-org/llama.cpp:server-cuda", "12.8"), ("vllm/vllm-omni", "13.0")])
def test_the_base_of_an_image_needs_a_driver(sites, image, cuda):
    def finding(**gpu):
        return sites.compose("sm_86", image, **gpu).rule("image.framework")

    assert f"requires CUDA {cuda}" in finding(**OLD_DRIVER)["message"]
    assert "requires CUDA" not in finding(cuda=cuda)["message"]


def test_vllm_omni_takes_what_is_free(sites):
    finding = sites.report("check", "sm_90", "--engine", "vllm-omni",
                           vram=80 * GiB).rule("memory.fit")
    assert finding["evidence"]["need_bytes"] == 8 * GiB


@pytest.mark.parametrize("engine, arch, wanted", [
    ("speaches", "sm_86", ["TTS_MODEL_TTL=-1", "WHISPER__TTL=-1"]),
    ("localai", "sm_86", ["tts-engine-data:/data", "tts-engine-configuration:/configuration"]),
    ("vllm-omni", "gfx942", ["vllm-omni-rocm:v0."])])
def test_what_generate_writes(sites, engine, arch, wanted):
    result = sites.run("generate", arch, "--engine", engine, "--print", "compose")
    assert [part for part in wanted if part not in result.stdout] == [], result.stderr


@pytest.mark.parametrize("args, allowed", [
    (["--user", "tts"], True), (["--rootful"], False),
    (["--user", "tts", "--listen", "0.0.0.0"], False),
    (["--user", "tts", "--network", "host"], False),
    (["--user", "tts", "--publish", "8080:8080"], False)])
def test_localai_may_bind_publicly_only_behind_loopback(reference, args, allowed):
    unit = reference.run("generate", *LOCALAI, "--print", "quadlet", *args).stdout
    assert "localai/localai" in unit and (PUBLIC_BIND in unit) == allowed


@pytest.mark.parametrize("source", ["out", "out/tts-engine.container"])
def test_the_variable_is_dropped_when_the_port_is_opened(reference, source):
    def again(*args):
        return reference.run("generate", "--from", source, "--user", "tts", "--print", "quadlet",
                             *args).stdout

    reference.run("generate", *LOCALAI, "--user", "tts", "--output-dir", "out")
    opened = again("--listen", "0.0.0.0")
    assert PUBLIC_BIND in again()
    assert "PublishPort=0.0.0.0:" in opened and PUBLIC_BIND not in opened


@pytest.mark.parametrize("lines, files, status", [
    ([], {}, "fail"),
    (["environment: {WYOMING_PIPER_ARGS: --use-cuda}"], {}, None),
    (["environment: {WYOMING_PIPER_ARGS: --debug}"], {}, "fail"),
    (["build: ."], {"Dockerfile": 'FROM python\nENTRYPOINT ["./run", "--use-cuda"]\n'}, None),
    (["build: ."], {"Dockerfile": 'FROM python\n# Give --use-cuda\nENTRYPOINT ["./run"]\n'},
     "fail")])
def test_piper_is_told_to_use_cuda_in_other_ways(sites, lines, files, status):
    report = sites.compose("sm_86", PIPER, "command: --voice a", *lines, beside=files,
                           args=["--engine", "piper"])
    assert report.status("engine.device") == status


def test_the_gpu_image_of_piper_turns_cuda_on_itself(sites):
    report = sites.compose("sm_86", "wyoming-piper:gpu", "command: --voice a")
    assert report["plan"]["engine"] == "piper" and not report.rules("fail")


def test_piper_gets_its_voice_from_its_variable(sites):
    def status(arguments):
        return sites.compose("sm_86", "rhasspy/wyoming-piper", "environment: " + json.dumps(
            {"WYOMING_PIPER_ARGS": arguments}), passed=False).status("engine.model")

    assert (status("--voice a"), status("--debug")) == (None, "fail")


@pytest.mark.parametrize("args, wanted", [
    ([], ["127.0.0.1:10300:10200", "0.0.0.0:10200"]),
    (["--network", "host"], ["tcp://127.0.0.1:10300"]),
    (["--exec", "--voice a --uri tcp://0.0.0.0:10300"], ["127.0.0.1:10300:10300"])])
def test_piper_stays_on_the_port_of_its_health_check(reference, args, wanted):
    unit = reference.run("generate", "--engine", "piper", "--port", 10300, "--user", "tts",
                         "--print", "quadlet", *args).stdout

    assert [part for part in wanted if part not in unit] == []
    assert "engine.port" not in written.troubles(written.audit(reference, unit))
