"""Tests that the fix for a wrong PyTorch build is complete.

The fix must be the same whether the problem was found in a file, a venv or a log.
"""

import pytest

from hosts import Report
from hosts.repairs import fixes
from rules.framework.binaries import distribution, torch
from rules.framework.test_venvs import PYTHON, TORCH

INDEX = "https://download.pytorch.org/whl"
RECIPES = {
    "one command": (
        "sm_120", f"RUN pip install torch==2.5.1 torchaudio==2.5.1 \\\n  -i {INDEX}/cu121", None,
        f"RUN pip install 'torch==2.8.*' 'torchaudio==2.8.*' \\\n  -i {INDEX}/cu128", None),
    "the same release": (
        "sm_61", "RUN pip install torch==2.8.0 torchvision && true", None,
        f"RUN pip install torch==2.8.0 'torchvision==0.23.*' --index-url {INDEX}/cu126 && true",
        None),
    "requirements": (
        "sm_120", "RUN pip install -r requirements.txt",
        f"--extra-index-url {INDEX}/cu121\r\ntorch==2.5.1+cu121  # old\r\nnumpy\r\ntorchaudio\r\n",
        "RUN pip install -r requirements.txt",
        f"--extra-index-url {INDEX}/cu128\r\n"
        "torch==2.8.*  # old\r\nnumpy\r\ntorchaudio==2.8.*\r\n"),
    "an index stays out of a shared file": (
        "gfx1100", "RUN pip install -r requirements.txt", "torch==2.8.0\nnumpy\n",
        f"RUN pip install -r requirements.txt --extra-index-url {INDEX}/rocm6.4",
        "torch==2.8.0\nnumpy\n"),
    "the install for the CPU stays": (
        "gfx1100", f"RUN pip install torch==2.8.0 -i {INDEX}/cpu\n"
                   f"RUN pip install torch==2.8.0+cu128 -i {INDEX}/cu128", None,
        f"RUN pip install torch==2.8.0 -i {INDEX}/cpu\n"
        f"RUN pip install torch==2.8.0+rocm6.4 -i {INDEX}/rocm6.4", None),
    "a variable": (
        "sm_120",
        "ARG T=2.5.1\nRUN /v/bin/pip install --no-cache-dir torch==$T torchaudio\nUSER a", None,
        "ARG T=2.5.1\nRUN /v/bin/pip install --no-cache-dir torch==$T torchaudio\n"
        "RUN /v/bin/pip uninstall -y torch torchaudio && /v/bin/pip install --no-cache-dir "
        "'torch==2.8.*' 'torchaudio==2.8.*'\nUSER a", None),
}


@pytest.mark.parametrize("arch, old, old_list, new, new_list", RECIPES.values(), ids=RECIPES)
def test_the_whole_family_is_replaced(sites, arch, old, old_list, new, new_list):
    device = ("--device", "nvidia" if arch.startswith("sm_") else "amd")
    sites.dockerfile(arch, old, beside={"requirements.txt": old_list or ""}, args=device)
    report = sites.report("audit", arch, "project/Dockerfile", "--fix", *device)

    assert report.status("image.framework") == "pass"
    assert (sites.directory / "project/Dockerfile").read_text().partition("\n")[2] == new + "\n"
    assert (sites.directory / "project/requirements.txt").read_bytes().decode() == (new_list or "")


@pytest.mark.parametrize("line", ["RUN pip install torch==2.5.1 flash-attn",
                                  "RUN pip install torch==2.5.1 nvidia-cudnn-cu12==9.1.0.70",
                                  "RUN pip install torch==2.5.1 TTS==0.22.0",
                                  "RUN pip install torch==2.6.0 chatterbox-tts",
                                  "RUN python3.8 -m pip install torch==2.4.1",
                                  "RUN . /v/bin/activate && pip install torch==$(echo)2.5.1"])
def test_what_depends_on_the_old_build_makes_it_a_choice(sites, line):
    report = sites.dockerfile("sm_120", line, args=("--device", "nvidia"))

    assert not any("automatic" in way for way in fixes(report.rule("image.framework")))


def test_strix_halo_is_offered_amds_own_wheels(sites):
    report = sites.dockerfile("gfx1151",
                              f"RUN pip install torch==2.8.0 torchaudio -i {INDEX}/rocm6.4")
    (edit,) = report.rule("image.framework")["fix"]["edits"]

    assert "torch torchaudio --index-url https://repo.amd.com/rocm/whl/gfx1151/" in edit["new"]


def test_a_log_gets_the_same_commands(sites):
    sites.write({"log": "RuntimeError: HIP error: invalid device function\n"})
    report = sites.report("status", "gfx1201", "--log", "project/log")

    assert "pip uninstall -y torch torchaudio torchvision && pip install" in str(
        report.rule("log.architecture"))


def check_venv(host, files, backend):
    host.program("python3")
    host.link(f"/usr/lib/{PYTHON}", f"/.usr/lib/{PYTHON}")
    host.library("libffi.so.8")
    for name, content in files.items():
        host.write(f"/srv/packages/{name}", content)
    return Report(host.run("check", "--json", "--rootful", "--python", "/usr/bin/python3",
                           "--engine", "generic", "--env", "PYTHONPATH=/srv/packages",
                           "--backend", backend)).rule("image.framework")


def test_a_venv_gets_the_members_of_the_family_that_it_has(host):
    host.nvidia()
    files = {**TORCH, **torch("2.5.1", "12.4", "sm_37"), **distribution("torchaudio", "2.5.1"),
             **distribution("torchcodec", "0.1.1"), "torch/__init__.py": "raise OSError('no')"}
    (command,) = check_venv(host, files, "cuda")["fix"]["commands"]

    assert "uninstall -y torch torchaudio torchcodec && " in command
    assert "torch==2.5.1 'torchaudio==2.5.*' && " in command and "'torchcodec==0.1.*'" in command


def test_a_rocm_build_that_crashes_on_strix_halo_gets_amds_own(host):
    host.amdgpu()
    files = {"torch/version.py": "__version__ = '2.11.0+rocm7.2'\nhip = '7.2.1'\ncuda = None\n",
             "torch/__init__.py": "import os; os.abort()"}
    finding = check_venv(host, files, "hip")

    assert finding["status"] == "fail" and "whl/gfx1151/" in finding["fix"]["commands"][0]


@pytest.mark.parametrize("library, status", [("libonnxruntime.so", "fail"),
                                             ("librknnrt.so", "unknown")])
def test_sherpa_onnx_on_a_rockchip_npu(host, library, status):
    host.rknpu()
    finding = check_venv(host, {**distribution("sherpa_onnx", "1.12.0"),
                                "sherpa_onnx/lib/_sherpa_onnx.so": library}, "rknn")

    assert finding["status"] == status and "GPU" not in str([finding["message"], fixes(finding)])
    if status == "fail":
        wheel, build = fixes(finding)
        assert "rk-npu.html" in wheel["commands"][0] and "ENABLE_RKNN=ON" in build["summary"]


def test_the_log_of_a_sherpa_onnx_without_rknn(host):
    host.rknpu()
    log = "Please rebuild sherpa-onnx with -DSHERPA_ONNX_ENABLE_RKNN=ON if you want to use rknn.\n"
    report = host.report("status", "--log", "-", input=log)

    assert "rk-npu.html" in str(fixes(report.rule("log.build")))
