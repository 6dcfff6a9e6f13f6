"""Tests the command line and build flags that each profile produces, including a user's profile."""

import json
import shlex

import pytest

import models
from hosts import run

LISTEN = "--host 0.0.0.0 --port"
GGML = "-DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=OFF"


class Generated:
    def __init__(self, host, engine, files, *args):
        self.result = host.run("generate", "--engine", engine, "--output-dir", "out", "--force",
                               *(word for file in files for word in ("--model", file)), *args)
        assert self.result.returncode == 0 and "FAIL  model" not in self.result.stderr
        self.directory = host.directory / "out"
        self.lines = [line for name in ("tts-engine.container", "tts-engine-build.env")
                      if (self.directory / name).exists()
                      for line in (self.directory / name).read_text().splitlines()]

    def all(self, key):
        return [line[len(key) + 1:] for line in self.lines if line.startswith(f"{key}=")]

    def __getitem__(self, key):
        (value,) = self.all(key)
        return value


@pytest.mark.parametrize("args, device, cmake, run_packages", [
    (["--device", "igpu"], "Vulkan0", "-DGGML_VULKAN=ON -DGGML_CUDA=OFF -DGGML_HIP=OFF",
     "libvulkan1 mesa-vulkan-drivers"),
    (["--device", "nvidia", "--backend", "vulkan"], "Vulkan0",
     "-DGGML_VULKAN=ON -DGGML_CUDA=OFF -DGGML_HIP=OFF", "libvulkan1 libegl1 libxext6"),
    (["--device", "nvidia"], "CUDA0",
     "-DGGML_VULKAN=OFF -DGGML_CUDA=ON -DGGML_HIP=OFF "
     "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined -DCMAKE_CUDA_ARCHITECTURES=86",
     "libcublas"),
    (["--device", "igpu", "--backend", "hip", "--base", "fedora:43"], "ROCm0",
     "-DGGML_VULKAN=OFF -DGGML_CUDA=OFF -DGGML_HIP=ON -DGPU_TARGETS=gfx1151", "hipblas"),
    (["--backend", "cpu"], "CPU", "-DGGML_VULKAN=OFF -DGGML_CUDA=OFF -DGGML_HIP=OFF "
     "-DGGML_BACKEND_DL=ON -DGGML_CPU_ALL_VARIANTS=ON -DBUILD_SHARED_LIBS=ON", "libgomp1"),
])
def test_qwentts(reference, tmp_path, args, device, cmake, run_packages):
    out = Generated(reference, "qwentts", reversed(models.qwentts(tmp_path)), *args)

    assert out["Exec"] == ("--model /models/talker.gguf --codec /models/codec.gguf "
                           f"{LISTEN} 8080{'' if device == 'CPU' else ' --codec-chunk-dur 8'}")
    assert f"GGML_BACKEND={device}" in out.all("Environment")
    assert out["CMAKE_ARGS"] == f"{GGML} {cmake}"
    assert run_packages in out["RUN_PACKAGES"]
    assert ("/dev/kfd" in out.all("AddDevice")) == (device == "ROCm0")


def test_qwentts_from_before_the_flag(reference, tmp_path):
    out = Generated(reference, "qwentts-legacy", models.qwentts(tmp_path), "--device", "igpu")

    assert "--device" not in out["Exec"] and "GGML_BACKEND=Vulkan0" in out.all("Environment")
    assert "-DGGML_VULKAN=ON" in out["CMAKE_ARGS"]


@pytest.mark.parametrize("backend, flags, cmake", [
    ("cuda", "--gpu", "-DCMAKE_CUDA_ARCHITECTURES=86"),
    ("vulkan", "--gpu --dac-cpu", "-DGGML_VULKAN=ON")])
def test_zonos2(reference, tmp_path, backend, flags, cmake):
    files = [models.gguf(tmp_path / f"{name}.gguf", architecture)
             for name, architecture in (("spk-encoder", "x"), ("d", "dac"), ("m", "zonos2"))]
    out = Generated(reference, "zonos2", files, "--backend", backend)

    assert out["Exec"] == ("/models/m.gguf --dac /models/d.gguf --spk /models/spk-encoder.gguf "
                           f"{LISTEN} 1919 {flags}")
    assert cmake in out["CMAKE_ARGS"]


def test_inflect(reference, tmp_path):
    out = Generated(reference, "inflect", [models.gguf(tmp_path / "m.gguf", "audiocpp")],
                    "--device", "igpu")
    (model,) = json.loads((out.directory / "tts-engine.json").read_text())["models"]

    assert out["Exec"] == f"--config /etc/tts-engine.json {LISTEN} 8080 --backend vulkan --device 0"
    assert "%E/containers/systemd/tts-engine.json:/etc/tts-engine.json:ro" in out.all("Volume")
    assert (model["family"], model["path"]) == ("inflect_v2", "/models/m.gguf")
    assert "-DENGINE_ENABLE_VULKAN=ON" in out["CMAKE_ARGS"] and "GGML" not in out["CMAKE_ARGS"]
    assert "libespeak-ng1 espeak-ng-data" in out["RUN_PACKAGES"]


def test_inflect_on_rknn(host, tmp_path):
    host.rknpu()
    (tmp_path / "d.rknn").write_bytes(b"RKNN" + bytes(64))
    out = Generated(host, "inflect", [models.gguf(tmp_path / "m.gguf", "audiocpp"), "d.rknn"])
    (model,) = json.loads((out.directory / "tts-engine.json").read_text())["models"]

    assert json.loads(model["session_options"]["inflect_v2.exec_plan"]) == \
        {"decoder": {"impl": "rknn", "artifacts": {"main": "/models/d.rknn"}}}
    assert "-DENGINE_ENABLE_RKNN=ON" in out["CMAKE_ARGS"]
    assert out["AddDevice"] == "/dev/tts_engine_npu"


def test_llama_on_hexagon(host, tmp_path):
    host.hexagon(0)
    host.hexagon(1)
    out = Generated(host, "llama", [models.gguf(tmp_path / "m.gguf", "llama")], "--device", "HTP1")

    assert out["Exec"].endswith("--device HTP1:0 -ngl all")
    assert out["Environment"] == "GGML_HEXAGON_DEVICES=HTP1:0"
    assert out.all("AddDevice") == ["/dev/fastrpc-cdsp1", "/dev/dma_heap/system"]
    assert "-DGGML_HEXAGON=ON" in out["CMAKE_ARGS"]


@pytest.mark.parametrize("args, image", [(["--device", "nvidia"], "gpu"),
                                         (["--device", "igpu"], "rocm"),
                                         (["--backend", "cpu"], "cpu")])
def test_kokoro(reference, args, image):
    out = Generated(reference, "kokoro", [], "--port", "9000", *args)

    assert out["Image"].endswith(f"kokoro-fastapi-{image}:latest")
    assert out["PublishPort"] == "127.0.0.1:9000:8880"
    assert out.all("Exec") == out.all("CMAKE_ARGS") == out.all("BUILD_PACKAGES") == []
    # The ROCm container is rootful but runs as a non-root user, so it needs the group.
    assert out.all("GroupAdd") == ["992"] * (image == "rocm")


def test_neutts_in_a_download_cache(reference, tmp_path):
    (tmp_path / "air").mkdir()
    (tmp_path / "blob").write_text("{}")
    (tmp_path / "air/genai_config.json").symlink_to("../blob")
    out = Generated(reference, "neutts-ryzenai", ["air"], "--exec", "python3 serve.py /models/air")

    assert out["Exec"] == "python3 serve.py /models/air"
    assert f"{tmp_path}/blob:/models/air/genai_config.json:ro" in out.all("Volume")
    assert "--exec" in Generated(reference, "neutts-ryzenai", ["air"]).result.stderr


@pytest.mark.parametrize("base, device, packages", [
    ("debian:13", "igpu", "libvulkan-dev glslc spirv-headers"),
    ("fedora:43", "igpu", "vulkan-loader-devel glslc spirv-headers-devel"),
    ("nvidia/cuda:12.8.1-devel-ubuntu24.04", "nvidia", "ca-certificates"),
])
def test_packages_follow_the_base(reference, base, device, packages):
    args = "--device", device, "--base", base
    out = Generated(reference, "generic", [], *args)

    assert out["BUILD_PACKAGES"].endswith(packages)
    for part, key in (("cmake", "CMAKE_ARGS"), ("build-packages", "BUILD_PACKAGES"),
                      ("run-packages", "RUN_PACKAGES")):
        assert reference.run("generate", "--engine", "generic", "--print", part,
                             *args).stdout == out[key] + "\n"
    assert f"FROM {base} AS build" in reference.run("generate", "--print", "containerfile",
                                                    *args).stdout


OWN = {"schema_version": 1, "name": "mine", "summary": "mine", "need": "1GiB", "port": 5000,
       "args": [["serve", "--on", "{{device}}"]],
       "backends": [{"name": "vulkan", "device": "gpu 0"}]}


def test_a_users_profile_needs_no_c_and_its_gate_needs_no_file(reference, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(OWN, indent=1).replace("\n", "\r\n"))
    out = Generated(reference, "mine.json", [], "--device", "igpu")

    assert shlex.split(out["Exec"]) == ["serve", "--on", "gpu 0"]
    assert "--engine generic" in out["ExecStartPre"] and "--need 1GiB" in out["ExecStartPre"]


@pytest.mark.parametrize("change, said", [
    ({"nede": "1GiB"}, "nede"),
    ({"need": "much"}, "a size such as"),
    ({"port": None}, "port"),
    ({"schema_version": 2}, "schema_version"),
    ({"backends": [{"name": "metal"}]}, "backends[0].name"),
    ({"args": [["{{nonesuch}}"]]}, "{{nonesuch}}"),
    ({"extends": "nonesuch"}, "no built-in engine"),
    ({"faults": [{"id": "a", "status": "fail", "message": "m", "fix": "f", "source": "s",
                  "seen_in": "1", "confirmed": False}]}, "may warn but not fail"),
])
def test_a_profile_is_strictly_validated(tmp_path, change, said):
    (tmp_path / "mine.json").write_text(json.dumps({**OWN, **change}))
    result = run("explain", tmp_path / "mine.json")

    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert said in result.stderr
