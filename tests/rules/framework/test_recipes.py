"""Tests that audit determines what a Containerfile installs, for each common way to write it."""

import pytest

from .gpus import fixes, torch

INDEX = "https://download.pytorch.org/whl"
PYPROJECT = f"""
[project]
name = "tts"
dependencies = ["fastapi"]
[project.optional-dependencies]
gpu = ["torch==2.6.0"]
cpu = ["torch==2.6.0"]
[tool.uv.sources]
torch = [{{ index = "plain", extra = "cpu" }}, {{ index = "cuda", extra = "gpu" }}]
[[tool.uv.index]]
name = "plain"
url = "{INDEX}/cpu"
[[tool.uv.index]]
name = "cuda"
url = "{INDEX}/cu124"
"""


@pytest.mark.parametrize("lines, beside", [
    ([torch("2.6.0", "cu124")], {}),
    ([f"RUN python3 -m pip install --no-cache-dir 'torch==2.6.0+cu124' -f {INDEX}/torch/"], {}),
    (["ARG V=2.6.0", "ARG CU=cu124", f"RUN uv pip install torch==$V -i {INDEX}/${{CU}}"], {}),
    ([f"ENV PIP_INDEX_URL={INDEX}/cu124", "RUN pip3 install torch~=2.6.0 torchaudio"], {}),
    (["RUN pip install 'torch>=2.1,<2.7'"], {}),
    ([torch("2.8.0", "cu128"), "RUN pip install torch==2.6.0"], {}),
    (["COPY gpu-requirements.txt r.txt", "RUN pip install -r r.txt"],
     {"gpu-requirements.txt":
      f"\ufeff--extra-index-url {INDEX}/cu124\r\n\r\nTorch == 2.6.0  # pin\r\n"}),
    (["RUN pip install -r requirements.txt"],
     {"requirements.txt": "-r base-requirements.txt\n", "base-requirements.txt": "torch==2.6.0\n"}),
    (["RUN pip install -r requirements.txt"],
     {"requirements.txt": "torch==2.6.0\r\n".encode("utf-16")}),
    (["RUN pip install -r requirements.txt"],
     {"requirements.txt": "-r requirements.txt\n" * 200 + "torch==2.6.0\n"}),
    (["RUN uv sync --extra gpu"], {"pyproject.toml": PYPROJECT}),
])
def test_a_wheel_with_no_code_for_the_card(sites, lines, beside):
    assert sites.dockerfile("sm_86", *lines, beside=beside).status("image.framework") == "pass"

    finding = sites.dockerfile("sm_120", *lines, beside=beside).rule("image.framework")
    assert finding["status"] == "fail" and finding["evidence"]["source"] == "containerfile"
    assert "sm_120" in finding["message"] and "sm_50 sm_60" in finding["message"]
    mended = sites.dockerfile("sm_120", *lines, finding["fix"]["line"], beside=beside)
    assert mended.status("image.framework") == "pass"


def test_the_finding_is_where_the_version_is_written(sites):
    report = sites.dockerfile("sm_120", "RUN pip install -r requirements.txt",
                              beside={"requirements.txt": "numpy\ntorch==2.6.0\n"})
    finding = report.rule("image.framework")
    assert (finding["file"], finding["line"]) == ("project/requirements.txt", 2)


@pytest.mark.parametrize("arch, lines, options, said", [
    ("gfx1100", ["RUN pip install torch==2.8.0"], {}, "is for NVIDIA's"),
    ("gfx1100", ["RUN pip install kokoro"], {}, "is for NVIDIA's"),
    ("sm_86", [torch("2.8.0", "rocm6.4")], {}, "is for AMD's"),
    ("sm_86", [torch("2.8.0", "cpu")], {"args": ["--backend", "cuda"]}, "CPU-only build"),
    ("sm_86", ["RUN conda install -y pytorch cpuonly -c pytorch"],
     {"base": "nvidia/cuda:12.4.1-runtime-ubuntu22.04"}, "CPU-only build"),
    ("sm_120", [], {"base": "pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime"}, "none that runs"),
    ("sm_86", ["RUN pip install piper-tts onnxruntime-gpu==1.22.0"],
     {"base": "nvidia/cuda:12.4.1-cudnn-runtime-ubuntu22.04"}, "overwrite each other"),
    ("sm_90", ["RUN pip install torch==2.9.0"], {"machine": "aarch64"}, "CPU-only build"),
    ("gfx1031", [torch("2.8.0", "rocm6.4")], {}, "none that runs"),
])
def test_other_faults_and_their_fix(sites, arch, lines, options, said):
    finding = sites.dockerfile(arch, *lines, **options).rule("image.framework")
    assert finding["status"] == "fail" and said in finding["message"]

    line = finding["fix"].get("line") or "ENV " + finding["fix"]["summary"].split()[1]
    assert sites.dockerfile(arch, *lines, line, **options).status("image.framework") == "pass"


def test_an_install_that_pins_nothing_is_not_vouched_for(sites):
    report = sites.dockerfile("sm_86", "RUN pip install torch")
    assert report.status("image.framework") == "unknown"
    assert "--probe-image" in str(report["unchecked"])

    finding = sites.dockerfile("sm_61", "RUN pip install torch").rule("image.framework")
    assert finding["status"] == "warn" and "whl/cu126" in fixes(finding)


@pytest.mark.parametrize("lines", [
    ["RUN pip install torch==2.6.0 --index-url $MIRROR"],
    ["RUN pip install kokoro", "RUN ./install.sh"],
    [torch("2.6.0", "cu124"), f'RUN if [ "$NEW" ]; then {torch("2.8.0", "cu128")[4:]}; fi']])
def test_where_the_file_does_not_tell(sites, lines):
    assert sites.dockerfile("sm_120", *lines).status("image.framework") == "unknown"


@pytest.mark.parametrize("arch, flavor", [("gfx1100", "rocm6.4"), ("sm_86", "cu128")])
def test_pytorch_needs_neither_mesa_nor_its_bases_cuda(sites, arch, flavor):
    report = sites.dockerfile(arch, torch("2.8.0", flavor), args=["--device", "dgpu"],
                              base="nvidia/cuda:11.8.0-base-ubuntu22.04")
    assert report.rules("fail", "warn", "unknown") == set() and report.returncode == 0


def test_a_deliberate_cpu_image_is_left_alone(sites):
    assert sites.dockerfile("sm_86", torch("2.8.0", "cpu")).rules("fail", "warn") == set()


@pytest.mark.parametrize("gpu, expected", [({}, "fail"), ({"name": "Tesla T4"}, "fail"),
                                           ({"name": "Tesla T4", "cuda": "12.4"}, "pass")])
def test_a_compat_library_in_the_way(sites, gpu, expected):
    lines, base = [torch("2.6.0", "cu124")], "nvidia/cuda:12.6.3-runtime-ubuntu22.04"
    compat = "ENV LD_LIBRARY_PATH=/usr/local/cuda/compat:/usr/local/cuda/lib64"

    assert sites.dockerfile("sm_75", *lines, base=base, **gpu).status("image.framework") == "pass"
    assert sites.dockerfile("sm_75", *lines, compat, base=base, **gpu).status(
        "image.framework") == expected


@pytest.mark.parametrize("rule, line", [
    ("image.nvidia-driver", "RUN apt-get install -y nvidia-driver-535"),
    ("image.nvcc", "RUN pip install flash-attn==2.7.4")])
def test_what_does_not_go_with_the_base(sites, rule, line):
    def status(*lines):
        return sites.dockerfile("sm_86", torch("2.8.0", "cu128"), *lines,
                                base="nvidia/cuda:12.8.1-runtime-ubuntu24.04").status(rule)

    assert (status(line), status()) == ("warn", None)
