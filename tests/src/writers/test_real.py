"""Tests sizes, command lines and packages against the real llama.cpp and CMake."""

import contextlib
import ctypes
import json
import socket
import subprocess
import time
import urllib.request

import pytest

import models
import rigs
from hosts import SOURCE, run

EXAMPLE = SOURCE / "examples/reference-host.json"


def llama(program, *args):
    subprocess.run([rigs.path("llama") / "bin" / program, *args], check=True, capture_output=True)


def ggml_tensor_sizes(file):
    class Parameters(ctypes.Structure):
        _fields_ = [("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p)]

    ggml = ctypes.CDLL(str(rigs.path("llama") / "lib/libggml-base.so"))
    ggml.gguf_init_from_file.restype = ctypes.c_void_p
    ggml.gguf_get_n_tensors.restype = ggml.gguf_get_tensor_size.restype = ctypes.c_int64
    context = ctypes.c_void_p(ggml.gguf_init_from_file(bytes(file), Parameters(True, None)))
    return [ggml.gguf_get_tensor_size(context, ctypes.c_int64(i))
            for i in range(ggml.gguf_get_n_tensors(context))]


def weight_bytes(*files):
    result = run("--census", EXAMPLE, "--json", "--engine", "llama",
                 *(word for file in files for word in ("--model", file)))
    return json.loads(result.stdout)["plan"]["weight_bytes"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return models.tiny_llama(tmp_path_factory.mktemp("model") / "tiny.gguf", width=256)


@pytest.mark.parametrize("kind", ["F16", "BF16", "Q4_0", "Q5_1", "Q8_0", "Q2_K", "Q3_K_M",
                                  "Q4_K_M", "Q5_K_M", "Q6_K", "IQ4_NL", "IQ4_XS", "TQ1_0"])
def test_quantized_sizes_are_ggmls(model, tmp_path, kind):
    llama("llama-quantize", model, tmp_path / "q.gguf", kind, "1")

    assert weight_bytes(tmp_path / "q.gguf") == sum(ggml_tensor_sizes(tmp_path / "q.gguf"))


def test_split_sizes_are_ggmls_by_any_shard(model, tmp_path):
    llama("llama-gguf-split", "--split-max-tensors", "4", model, tmp_path / "part")
    shards = sorted(tmp_path.glob("part-*"))
    total = sum(size for shard in shards for size in ggml_tensor_sizes(shard))

    assert len(shards) == 3
    assert weight_bytes(shards[0]) == weight_bytes(shards[2]) == weight_bytes(*shards) == total


@contextlib.contextmanager
def server(model, tmp_path, *args):
    """Start llama-server as the generated unit would, with host paths in place of the mounts.

    Also provides the server's URL.
    """
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    run("generate", "--census", EXAMPLE, "--engine", "llama", "--model", model, "--network", "host",
        "--port", port, "--output-dir", tmp_path, *args)
    words = rigs.exec_start(rigs.quadlet(tmp_path).stdout)
    env = dict(value.split("=", 1) for flag, value in zip(words, words[1:]) if flag == "--env")
    argv = [word.replace("/models", str(model.parent))
            for word in words[words.index("localhost/llama:latest") + 1:]]
    with open(tmp_path / "log", "w") as log, subprocess.Popen(
            [rigs.path("llama") / "bin/llama-server", *argv], stdout=log, stderr=log,
            env={"LLAMA_ARG_THREADS": "1", "HOME": str(tmp_path), **env}) as process:
        try:
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_the_cpu_command_line_answers(model, tmp_path):
    request = json.dumps({"prompt": "hi", "n_predict": 4, "grammar": "root ::= [a-z]{8}"}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    reply = None

    with server(model, tmp_path, "--backend", "cpu") as (process, url):
        deadline = time.monotonic() + 240
        while not reply and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
            with contextlib.suppress(OSError):
                reply = json.load(direct.open(f"{url}/completion", request, 120))

    assert reply and reply["tokens_predicted"] == 4, (tmp_path / "log").read_text()


def test_the_vulkan_command_line_fails_without_its_gpu(model, tmp_path):
    with server(model, tmp_path, "--device", "igpu") as (process, _):
        assert process.wait(240) == 1
    assert "invalid device: Vulkan0" in (tmp_path / "log").read_text()


def test_cmake_finds_vulkan_with_the_printed_packages(tmp_path):
    tree = rigs.path("builder")
    printed = run("generate", "--census", EXAMPLE, "--device", "igpu", "--base", "debian:13",
                  "--print", "build-packages")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.19)
        project(probe C CXX)
        find_package(Vulkan REQUIRED COMPONENTS glslc)
        find_package(SPIRV-Headers CONFIG REQUIRED)
        find_file(SPIRV spirv/unified1/spirv.hpp REQUIRED)""")
    configured = rigs.run_in(tree, ["cmake", "-S", tmp_path, "-B", tmp_path / "b"], [tmp_path])

    assert printed.stdout == (tree / "packages").read_text()
    assert configured.returncode == 0, configured.stderr
