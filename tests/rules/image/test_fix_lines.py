"""Tests that a Containerfile or udev rules file passes the audit after a fix is applied."""

import json
import re

import pytest

import rigs
from hosts import run
from hosts.repairs import apply_edits
from hosts.written import KEEP, audit, remarks, save, unit

from .recipes import APT, MESA, TOOLS, cuda_staged, hip_staged, staged

IGPU = 'SUBSYSTEM=="drm", KERNEL=="renderD*", KERNELS=="0000:c5:00.0"'
DGPU = IGPU.replace("c5:", "01:")
RUNTIME = "nvidia/cuda:12.8.1-runtime-ubuntu24.04"
CPU_WHEELS = "https://download.pytorch.org/whl/cpu"

# Cases whose fix is a line in the file: (rule, the file, audit's options).
WITH_A_LINE = [
    ("image.argument", f"FROM ubuntu:24.04 AS tools\nARG GPU=ON\nRUN {APT} {TOOLS} {MESA}\n"
                       "FROM tools\nRUN cmake -DGGML_VULKAN=$GPU .\n", ""),
    ("image.backend", staged("cmake -B b -DGGML_VULKAN=OFF"), "--device igpu"),
    ("image.backend", staged("cmake -B b -DGGML_CUDA=OFF"), "--device igpu"),
    ("image.backend", staged("cmake -B b GGML_VULKAN=ON"), ""),
    ("image.backend", staged("cmake -B b -DGGML_VULKAN=ON && cmake -B b -DGGML_VULKAN=OFF"), ""),
    ("image.build-packages", staged(tools=""), ""),
    ("image.build-packages", staged(builder="ubuntu:22.04"), ""),
    ("image.build-packages", staged("cmake -DGGML_CUDA=ON .", "", RUNTIME, "", RUNTIME), ""),
    ("image.build-packages", staged("cmake -DGGML_HIP=ON .", ""), ""),
    ("image.vulkan-driver", staged(last=""), ""),
    ("image.vulkan-driver", staged(last=""), "--device nvidia"),
    ("image.vulkan-driver", staged(base="fedora:42", last=""), ""),
    ("image.vulkan-driver", staged(last="RUN apt-get install -y libvulkan1"), ""),
    ("image.espeak", staged("cmake -DENGINE_ENABLE_VULKAN=ON ."), "--engine inflect"),
    ("image.architecture", cuda_staged("-DCMAKE_CUDA_ARCHITECTURES=89"), ""),
    ("image.architecture", cuda_staged("-DCMAKE_CUDA_ARCHITECTURES=native"), ""),
    ("image.architecture", cuda_staged(), "--engine zonos2"),
    ("image.architecture", hip_staged("-DAMDGPU_TARGETS=gfx1030"), ""),
    ("image.framework",
     f"FROM python:3.12\nRUN pip install torch==2.8.0 --index-url {CPU_WHEELS}\n",
     "--device nvidia"),
    ("image.nvcc", f"FROM {RUNTIME}\nRUN pip install torch==2.8.0 flash-attn\n", "--device nvidia"),
    ("udev.match", 'KERNEL=="renderD*", KERNELS=="c5:00.0", SYMLINK+="a"\n', ""),
    ("udev.match", 'ACTION=="add", DRIVER=="amdgpu", SUBSYSTEM=="drm", GROUP="video"\n', ""),
    ("udev.numbered", 'KERNEL=="renderD129", SYMLINK+="a"\n', ""),
    ("udev.numbered", 'KERNEL=="renderD128", SYMLINK+="a"\n', "--device igpu"),
    ("udev.syntax", f'{IGPU.replace("KERNEL==", "KERNEL=")}, GROUP="video" # for tts\n', ""),
    ("udev.world", f'{IGPU}, MODE="0666"\n', ""),
    ("udev.link", 'KERNEL=="renderD*", SYMLINK+="a", GROUP="video"\n', "--device igpu"),
    ("udev.link", f'{IGPU}, SYMLINK+="a"\n{DGPU}, SYMLINK+="a"\n', ""),
    ("udev.link", f'{IGPU}, SYMLINK+="a"\nKERNEL=="card*", SYMLINK+="a"\n', ""),
]
# Cases whose fix is not a line to write. If a fix becomes one, move its case to WITH_A_LINE.
WITHOUT_A_LINE = [
    ("image.syntax", "RUN true\n", ""),
    ("image.mesa", staged(base="ubuntu:22.04"), ""),
    ("image.vulkan-loader", staged(base="ubuntu:22.04"), "tts.container"),
    ("image.cuda", cuda_staged(release="14.0.0"), ""),
    ("image.nvidia-driver", f"FROM {RUNTIME}\nRUN {APT} nvidia-driver-535\n", "--device nvidia"),
    ("image.bounds",
     "FROM python:3.11\nRUN pip install TTS==0.22.0 torch==2.6.0 transformers==4.40.2\n", ""),
    ("udev.syntax", f"{IGPU}, GROUP=video\n", ""),
    ("udev.order", f'{IGPU}, GROUP="video"\n', ""),
]


def names(cases):
    return [case[0] for case in cases]


@pytest.mark.parametrize("rule, content, args", WITH_A_LINE, ids=names(WITH_A_LINE))
def test_the_line_leaves_the_file_clean(reference, rule, content, args):
    name = "99-gpu.rules" if rule.startswith("udev.") else "Containerfile"
    report = audit(reference, content, *args.split(), name=name)
    assert set(remarks(report)) == {rule}

    apply_edits(reference.directory, report.rule(rule)["fix"])
    assert remarks(reference.report("audit", name, *args.split(), user="tts")) == {}
    if rule.startswith("udev."):
        verified = rigs.udevadm_verify(reference.directory / name)
        assert verified.returncode == 0, verified.stderr


@pytest.mark.parametrize("rule, content, args", WITHOUT_A_LINE, ids=names(WITHOUT_A_LINE))
def test_the_other_fixes_are_no_lines(reference, rule, content, args):
    if args:
        save(reference, args, unit(KEEP, "AddDevice=/dev/dri/renderD129",
                                   "Environment=VK_LOADER_DRIVERS_SELECT=radeon_icd*"))
    name = "49-gpu.rules" if rule.startswith("udev.") else "Containerfile"
    fix = audit(reference, content, *args.split(), name=name).rule(rule)["fix"]

    assert fix["summary"] and not fix.get("line")


def test_every_rule_has_a_case():
    rules = {rule["id"] for rule in json.loads(run("explain", "--json").stdout)["rules"]}

    assert {rule for rule in rules if re.match(r"udev\.|image\.(?!probe|imports)", rule)} == {
        *names(WITH_A_LINE), *names(WITHOUT_A_LINE)}
