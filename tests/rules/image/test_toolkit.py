"""CUDA and HIP builds against the GPU and driver of constructed hosts."""

import pytest

from hosts.written import audit, save, troubles, unit

from .recipes import APT, cuda_staged, hip_staged, staged


def with_nvidia(host, sm=86, cuda=13000):
    host.nvidia(version="535.183.01", sm=sm)
    host.nvml("535.183.01", cuda=cuda)
    return host


def image(host, content, *args):
    return audit(host, content, *args, name="Dockerfile", user="root")


@pytest.mark.parametrize("release, driver, sm, status", [
    ("13.0.0", 12080, 86, "fail"), ("12.8.1", 12020, 86, "warn"), ("12.2.2", 12020, 86, "pass"),
    ("12.8.1", 13000, 86, "pass"), ("13.0.0", 13000, 61, "fail"), ("12.4.1", 13000, 120, "warn")])
def test_the_cuda_level_suits_the_driver_and_the_card(host, release, driver, sm, status):
    report = image(with_nvidia(host, sm, driver), cuda_staged(release=release))

    assert troubles(report) == ({} if status == "pass" else {"image.cuda": (status, 5)})


@pytest.mark.parametrize("sm, status", [(86, "pass"), (120, "fail")])
def test_a_distributions_cuda_is_known_by_its_release(host, sm, status):
    content = staged(f"cmake -DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES={sm} .",
                     "nvidia-cuda-toolkit", last=f"RUN {APT} libcudart12 libcublas12")
    finding = image(with_nvidia(host, sm), content).rule("image.architecture")

    assert finding["status"] == status
    assert status == "pass" or "nvidia/cuda:12.8" in finding["fix"]["summary"]


@pytest.mark.parametrize("sm, targets, status", [
    (86, "86", "pass"), (86, "89", "fail"), (86, "'75;89'", "pass"), (86, "80-real", "pass"),
    (86, "75-real", "fail"), (86, "75-virtual", "pass"), (86, "89-virtual", "fail"),
    (86, r"61-real\;86-real", "pass"), (86, "all-major", "pass"), (86, "native", "warn"),
    (86, "$ARCH", "unknown"), (86, "'86;121'", "fail"), (120, "90", "pass"), (120, "90a", "fail"),
    (120, "120a-real", "pass"),
])
def test_cuda_code_runs_on_the_card(host, sm, targets, status):
    report = image(with_nvidia(host, sm), cuda_staged(f"-DCMAKE_CUDA_ARCHITECTURES={targets}"))

    assert troubles(report) == ({} if status == "pass" else {"image.architecture": (status, 4)})


@pytest.mark.parametrize("targets, status", [
    ("86", "pass"), ("86-virtual", "fail"), ("75", "fail")])
def test_a_driver_loads_no_ptx_that_is_newer_than_itself(host, targets, status):
    report = image(with_nvidia(host, cuda=12020),
                   cuda_staged(f"-DCMAKE_CUDA_ARCHITECTURES={targets}"))

    assert report.status("image.architecture") == status


@pytest.mark.parametrize("sm, options, status", [
    (86, "", "fail"), (90, "", "pass"), (86, "-DCMAKE_CUDA_ARCHITECTURES=86", "pass")])
def test_an_engines_own_default_counts(host, sm, options, status):
    report = image(with_nvidia(host, sm), cuda_staged(options), "--engine", "zonos2")

    assert report.status("image.architecture") == status


def test_any_card_will_do_until_one_is_named(host):
    with_nvidia(host).nvidia("0000:02:00.0", sm=89, version="535.183.01")
    content = cuda_staged("-DCMAKE_CUDA_ARCHITECTURES=89")

    assert image(host, content).status("image.architecture") == "pass"
    assert image(host, content, "--device", "01:00.0").status("image.architecture") == "fail"


@pytest.mark.parametrize("options, last, status", [
    ("-DAMDGPU_TARGETS=gfx1030", "", "fail"),
    ("-DGPU_TARGETS=gfx1030", "", "fail"),
    ("-DCMAKE_HIP_ARCHITECTURES=gfx1201", "", "fail"),
    ("-DGPU_TARGETS='gfx90a:xnack+;gfx1151'", "", "pass"),
    ("-DGPU_TARGETS=gfx11-generic", "", "pass"),
    ("-DGPU_TARGETS=gfx12-generic", "", "fail"),
    ("-DGPU_TARGETS=gfx1100", "", "warn"),
    ("-DGPU_TARGETS=gfx1100", "ENV HSA_OVERRIDE_GFX_VERSION=11.0.0", "pass"),
    ("-DGPU_TARGETS=gfx1151", "ENV HSA_OVERRIDE_GFX_VERSION=11.0.0", "fail"),
    ("-DGPU_TARGETS=$(cat targets)", "", "unknown"),
])
def test_hip_code_runs_on_the_gpu(host, options, last, status):
    host.amdgpu()

    assert troubles(image(host, hip_staged(options, last))) == (
        {} if status == "pass" else {"image.architecture": (status, 4)})


@pytest.mark.parametrize("line, status", [
    ("", "fail"), ("Environment=HSA_OVERRIDE_GFX_VERSION=11.0.0", "pass")])
def test_the_unit_may_pass_the_gpu_off_as_another(host, line, status):
    host.amdgpu()
    host.podman()
    save(host, "tts.container", unit("AddDevice=/dev/dri", "AddDevice=/dev/kfd", line,
                                     image="localhost/tts-rocm"))

    assert image(host, hip_staged("-DGPU_TARGETS=gfx1100"), "tts.container").status(
        "image.architecture") == status


def test_targets_in_a_variable_for_pip(host):
    host.amdgpu()
    content = ("FROM rocm/dev-ubuntu-24.04:7.2-complete\n"
               'ENV CMAKE_ARGS="-DGPU_TARGETS=gfx1030;%s -DGGML_HIP=ON"\n'
               'RUN pip install bindings\n')

    assert troubles(image(host, content % "gfx1151")) == {}
    assert troubles(image(host, content % "gfx1201")) == {"image.architecture": ("fail", 2)}
