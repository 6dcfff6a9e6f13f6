"""The printed Containerfile builds for the GPU that it was asked for. All hosts are constructed."""

import re
import shlex
import subprocess

import pytest

from hosts import EXAMPLE, SOURCE, run
from hosts.written import audit, troubles


def with_nvidia(host, sm, cuda=13000):
    gpu = host.nvidia(sm=sm)
    host.nvml(cuda=cuda)
    host.podman()
    host.cdi(gpu)
    return host


def containerfile(host, *args):
    return host.run("generate", "--print", "containerfile", *args)


def bases(result):
    return re.findall(r"^FROM (\S+)", result.stdout, re.MULTILINE)


@pytest.mark.parametrize("sm, driver, base", [
    (86, 13000, "ubuntu:24.04"),
    (86, 11040, "docker.io/nvidia/cuda:11.8.0-devel-ubuntu22.04"),
    (120, 12080, "docker.io/nvidia/cuda:12.8.1-devel-ubuntu24.04"),
    (121, 13000, "docker.io/nvidia/cuda:12.9.1-devel-ubuntu24.04"),
    (110, 13000, "docker.io/nvidia/cuda:13.0.1-devel-ubuntu24.04")])
def test_the_default_base_has_a_cuda_for_the_card_and_its_driver(host, sm, driver, base):
    printed = containerfile(with_nvidia(host, sm, driver))

    assert bases(printed) == [base, base.replace("-devel-", "-runtime-")]
    assert audit(host, printed.stdout, name="Containerfile", user="root").returncode == 0


@pytest.mark.parametrize("sm, driver, base", [
    (120, 13000, "ubuntu:24.04"), (120, 13000, "nvidia/cuda:12.4.1-devel-ubuntu22.04"),
    (61, 13000, "nvidia/cuda:13.0.1-devel-ubuntu24.04"), (86, 13000, "debian:12"),
    (86, 12080, "nvidia/cuda:13.0.1-devel-ubuntu24.04")])
def test_a_base_that_cannot_serve_is_refused_and_a_better_one_named(host, sm, driver, base):
    refused = containerfile(with_nvidia(host, sm, driver), "--base", base)
    assert (refused.returncode, refused.stdout) == (1, "")

    (better,) = re.findall(r"pass --base\s+(\S+)", refused.stderr)
    assert bases(containerfile(host, "--base", better))[0] == better
    assert bases(containerfile(host, "--base", base, "--force"))[0] == base


@pytest.mark.parametrize("args", [
    "--device igpu", "--device igpu --backend hip", "--device nvidia", "--backend cpu",
    "--device nvidia --backend vulkan", "--device nvidia --engine zonos2",
    "--device igpu --engine inflect --base fedora:42",
    "--device nvidia --base nvidia/cuda:12.8.1-runtime-ubuntu24.04"])
def test_it_audits_clean(reference, args):
    printed = containerfile(reference, *args.split())
    meant = re.sub(r"--base \S+", "", args).split()

    assert troubles(audit(reference, printed.stdout, *meant, name="Containerfile")) == {}


def test_an_old_bases_limits_are_told(reference):
    old, new = (containerfile(reference, "--device", "igpu", "--base", base).stdout
                for base in ("ubuntu:22.04", "ubuntu:24.04"))

    for limit in ("no glslc", "Mesa 23.2", "ignores VK_LOADER_DRIVERS_SELECT"):
        assert limit in old and limit not in new


def test_the_build_needs_no_option_that_podman_4_4_lacks(reference):
    printed = containerfile(reference, "--device", "igpu").stdout
    reference.run("generate", "--device", "igpu", "--output-dir", "out")

    assert "#   podman build -t localhost/qwentts:latest .\n" in printed
    assert "Podman 4.5" in (reference.directory / "out/tts-engine-build.env").read_text()


def test_the_readmes_line_runs_on_its_example():
    readme = (SOURCE / "README.md").read_text()
    (line,) = re.findall(r"`(?:tts-preflight\s+)?(generate[^`]*--print\s+containerfile[^`]*)`",
                         readme)
    result = run(*shlex.split(line), "--census", EXAMPLE)

    assert result.returncode == 0, result.stderr
    assert "-DGGML_VULKAN=ON" in result.stdout


@pytest.mark.parametrize("engine, loads", [("zonos2", False), ("generic", False), ("llama", True)])
def test_only_an_engine_that_loads_backends_gets_them_as_modules(engine, loads):
    printed = run("generate", "--census", EXAMPLE, "--engine", engine, "--backend", "cpu",
                  "--print", "cmake")

    assert "-DGGML_NATIVE=OFF" in printed.stdout
    assert ("GGML_BACKEND_DL" in printed.stdout) == loads


def test_the_cuda_flags_link_without_a_driver(tmp_path):
    """As in ggml, a library links against the driver's stub, and a program against that library."""
    (tmp_path / "driver.c").write_text("int cuInit(void) { return 0; }")
    (tmp_path / "backend.c").write_text("int cuInit(void); int start(void) { return cuInit(); }")
    (tmp_path / "server.c").write_text("int start(void); int main(void) { return start(); }")

    def cc(*args):
        return subprocess.run(["cc", *args], cwd=tmp_path, capture_output=True)

    cc("-shared", "-fPIC", "driver.c", "-Wl,-soname,libabsent-driver.so.1", "-o", "stub.so")
    cc("-shared", "-fPIC", "backend.c", "stub.so", "-o", "backend.so")
    printed = run("generate", "--census", EXAMPLE, "--device", "nvidia", "--print", "cmake").stdout
    (flag,) = re.findall(r"-DCMAKE_EXE_LINKER_FLAGS=(\S+)", printed)

    assert b"undefined reference" in cc("server.c", "backend.so").stderr
    assert cc("server.c", "backend.so", flag).returncode == 0
