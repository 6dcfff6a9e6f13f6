"""Tests the recognition of published images by name, and what generate writes for each engine."""

import pytest

from hosts import GiB

from .gpus import fixes, torch

KOKORO = "ghcr.io/remsky/kokoro-fastapi-"
ENGINES = {"kokoro": f"{KOKORO}gpu", "speaches": "ghcr.io/speaches-ai/speaches:latest-cuda",
           "chatterbox": "ghcr.io/devnen/chatterbox-tts-server:main",
           "localai": "localai/localai:latest-gpu-nvidia-cuda-12",
           "vllm-omni": "vllm/vllm-omni:v0.11", "piper": "lscr.io/linuxserver/piper:gpu"}


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_is_known_by_its_image(sites, engine):
    assert sites.compose("sm_86", ENGINES[engine])["plan"]["engine"] == engine
    assert sites.report("check", "sm_86", "--image", ENGINES[engine])["plan"]["engine"] == engine


@pytest.mark.parametrize("arch, image, right", [
    ("sm_86", f"{KOKORO}cpu", f"{KOKORO}gpu:latest"),
    ("gfx1100", f"{KOKORO}gpu:latest", f"{KOKORO}rocm:latest"),
    ("sm_120", f"{KOKORO}gpu:latest", f"{KOKORO}gpu:latest-cu128"),
    ("sm_61", f"{KOKORO}gpu:latest-cu128", f"{KOKORO}gpu:latest"),
    ("sm_86", "ghcr.io/speaches-ai/speaches:latest-cpu", ENGINES["speaches"]),
    ("gfx1100", ENGINES["localai"], "docker.io/localai/localai:latest-gpu-vulkan")])
def test_the_wrong_tag(sites, arch, image, right):
    finding = sites.compose(arch, image).rule("image.framework")
    assert (finding["status"], finding["line"]) == ("fail", 3)
    assert "from the image's name" in finding["message"]
    assert finding["fix"]["line"] == f'image: "{right}"'
    assert sites.compose(arch, right).status("image.framework") == "pass"


def test_an_unknown_tag_is_left_to_the_probe(sites):
    report = sites.compose("sm_120", f"{KOKORO}gpu:v9.0.0")
    assert report.status("image.framework") == "unknown"
    assert "--probe-image --runtime docker" in str(report["unchecked"])


def test_a_gpu_image_that_gets_no_gpu(sites):
    assert sites.compose("sm_86", f"{KOKORO}gpu", passed=False).status("unit.device") == "fail"
    assert sites.compose("sm_86", f"{KOKORO}cpu", passed=False).rules("fail", "warn") == set()
    assert sites.compose("sm_86", ENGINES["chatterbox"], passed=False).rules("fail") == set()


def test_a_service_that_builds_its_image(sites):
    def audit(version, flavor):
        return sites.compose("sm_120", "localhost/tts", "build: .", beside={
            "Dockerfile": f"FROM python:3.12\n{torch(version, flavor)}\n"}).rule("image.framework")

    assert (audit("2.6.0", "cu124")["status"], audit("2.8.0", "cu128")["status"]) == ("fail",
                                                                                      "pass")


@pytest.mark.parametrize("lines, gpu, expected", [
    ([], {}, "fail"), ([], {"cuda": "12.9"}, "pass"), ([], {"name": "Tesla T4"}, "unknown"),
    (["environment: [NVIDIA_DISABLE_REQUIRE=1]"], {}, "pass"),
    (["runtime: nvidia"], {"toolkit": "1.18.0"}, "fail"),
    (["runtime: nvidia"], {"toolkit": "1.18.0", "name": "Tesla T4"}, "pass")])
def test_the_hook_refuses_a_newer_cuda(sites, lines, gpu, expected):
    report = sites.compose("sm_86", ENGINES["speaches"], *lines,
                           **{"driver": "550.54", "cuda": "12.4", **gpu})
    assert report.status("image.framework") == expected
    assert expected != "fail" or "latest-cuda-12.4.1" in fixes(report.rule("image.framework"))


@pytest.mark.parametrize("image, line, right", [
    (f"{KOKORO}gpu", "environment: [USE_GPU=false]", "environment: [USE_GPU=true]"),
    ("localhost/piper", "command: --voice a", "command: --voice a --use-cuda")])
def test_a_device_that_is_never_asked_for(sites, image, line, right):
    args = ["--engine", "piper"] if "piper" in image else []
    assert sites.compose("sm_86", image, line, args=args).status("engine.device") == "fail"
    assert sites.compose("sm_86", image, right, args=args).status("engine.device") is None


def test_bfloat16_needs_ampere(sites):
    def status(arch, dtype):
        return sites.compose(arch, ENGINES["vllm-omni"], f"command: serve m --dtype {dtype}"
                             ).status("engine.dtype")

    assert [status("sm_75", "bfloat16"), status("sm_75", "float16"), status("sm_80", "bfloat16")
            ] == ["fail", None, None]


def test_miopen_keeps_its_kernels(sites):
    assert sites.compose("gfx1100", f"{KOKORO}rocm:v0.2.4").status("engine.miopen") == "warn"
    assert sites.compose("gfx1100", f"{KOKORO}rocm").status("engine.miopen") is None

    written = sites.run("generate", "gfx1100", "--engine", "kokoro", "--print", "compose").stdout
    assert "MIOPEN_FIND_MODE=2" in written and "tts-engine-miopen:/var/tmp" in written
    sites.write({"compose.yaml": written})
    assert sites.report("audit", "gfx1100", "project").status("engine.miopen") is None


def test_a_card_that_is_too_small(sites):
    finding = sites.report("check", "sm_86", "--engine", "chatterbox",
                           vram=4 * GiB).rule("memory.fit")
    assert finding["status"] == "fail" and "free" not in fixes(finding)
    assert "smaller model" in fixes(finding) and "--backend cpu" in fixes(finding)
    assert sites.report("check", "sm_86", "--engine", "chatterbox").status("memory.fit") == "pass"


@pytest.mark.parametrize("engine, arch, gpu, wanted", [
    ("kokoro", "sm_120", {}, ["gpu:latest-cu128", "DEVICE_TYPE=cuda"]),
    ("kokoro", "sm_61", {}, ['gpu:latest"']),
    ("kokoro", "gfx1031", {}, ["rocm:latest", "HSA_OVERRIDE_GFX_VERSION=10.3.0", "/dev/kfd"]),
    ("speaches", "sm_86", {"cuda": "12.6"}, ["latest-cuda-12.6.3", "TTS_MODEL_TTL=-1",
                                             "tts-engine-models:/home/ubuntu"]),
    ("localai", "gfx1100", {}, ["latest-gpu-hipblas", "tts-engine-backends:/backends"]),
    ("vllm-omni", "sm_90", {}, ['shm_size: "2048m"', "HF_HOME=/cache"])])
def test_generate_picks_the_tag(sites, engine, arch, gpu, wanted):
    result = sites.run("generate", arch, "--engine", engine, "--print", "compose", **gpu)
    assert [part for part in wanted if part not in result.stdout] == [], result.stderr
    assert "FAIL" not in result.stderr


def test_an_engine_that_claims_a_share_of_the_card(sites):
    sites.write({"a.json": '{"schema_version": 1, "name": "a", "summary": "vLLM", '
                           '"extends": "vllm-omni", "card_share": 0.6}'})
    report = sites.report("check", "sm_90", "--engine", "project/a.json", vram=80 * GiB)
    assert report.rule("memory.fit")["evidence"]["need_bytes"] == 48 * GiB


@pytest.mark.parametrize("engine, arch, wanted", [
    ("orpheus", "sm_120", "torchaudio"), ("orpheus", "sm_61", "whl/cu126"),
    ("orpheus", "gfx1100", "whl/rocm7"), ("speaches", "sm_61", "onnxruntime-gpu==1.26")])
def test_the_install_line_passes_its_own_audit(sites, engine, arch, wanted):
    line = sites.run("generate", arch, "--engine", engine, "--print", "pip").stdout
    assert wanted in line
    assert sites.dockerfile(arch, f"RUN {line}", base="nvidia/cuda:12.9.1-cudnn-runtime-ubuntu24.04"
                            ).status("image.framework") == "pass"


def test_no_install_line_is_made_up(sites):
    result = sites.run("generate", "sm_30", "--engine", "orpheus", "--print", "pip")
    assert (result.returncode, result.stdout) == (2, "") and "no known wheel" in result.stderr
