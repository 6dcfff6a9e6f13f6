"""Each row of the wheel tables, on both sides of each of its boundaries."""

import json

import pytest

from hosts import SOURCE

from .gpus import torch

FACTS = json.loads((SOURCE / "rules/data/frameworks.json").read_text())
# Written independently of the wheel table. Each value is (the outermost architectures that run, the
# nearest ones that do not).
ROWS = {
    "cu102 1.8.0 1.12.1": ("sm_37 sm_75", "sm_35 sm_80"),
    "cu117 1.13.0 2.0.1": ("sm_37 sm_89", "sm_35 sm_90"),
    "cu118 2.0 2.7": ("sm_50 sm_90", "sm_35 sm_120"),
    "cu121 2.1.0 2.4.1": ("sm_50 sm_90", "sm_37 sm_100"),
    "cu121 2.5 2.5": ("sm_50", "sm_100"),
    "cu124 2.4 2.4": ("sm_52", "sm_120"),
    "cu124 2.5.0 2.6.0": ("sm_52 sm_89", "sm_37 sm_120"),
    "cu126 2.6 2.14": ("sm_61 sm_90", "sm_37 sm_87 sm_100"),
    "cu126 2.7.0 2.7.1": ("sm_61", "sm_100"),
    "cu128 2.7 2.7": ("sm_75 sm_130", "sm_70"),
    "cu128 2.8.0 2.10.0": ("sm_70 sm_121", "sm_61 sm_130"),
    "cu128 2.11 2.11": ("sm_75 sm_120", "sm_70 sm_130"),
    "cu129 2.8 2.10": ("sm_70 sm_130", "sm_61"),
    "cu130 2.9 2.10": ("sm_75", "sm_70"),
    "cu130 2.11.0 2.14.1": ("sm_75 sm_120", "sm_70 sm_110"),
    "cu130 2.15 2.15": ("sm_75", "sm_70"),
    "cu132 2.12 2.14": ("sm_75", "sm_70"),
    "cu132 2.15.0 2.16.0": ("sm_75 sm_120", "sm_70 sm_130"),
    "cu134 2.14 2.14": ("sm_75", "sm_70"),
    "cu126 2.9 2.14 aarch64": ("sm_80 sm_90", "sm_75 sm_100"),
    "cu128 2.9 2.11 aarch64": ("sm_121", "sm_110"),
    "cu129 2.8 2.8 aarch64": ("sm_121", "sm_87"),
    "cu130 2.9 2.10 aarch64": ("sm_110", "sm_75"),
    "cu130 2.11.0 2.14.1 aarch64": ("sm_80 sm_110 sm_121", "sm_75 sm_87"),
    "cu130 2.15 2.15 aarch64": ("sm_110", "sm_87"),
    "cu132 2.12 2.14 aarch64": ("sm_87", "sm_75"),
    "cu132 2.15.0 2.16.0 aarch64": ("sm_87 sm_120", "sm_75 sm_130"),
    "cu134 2.14 2.14 aarch64": ("sm_87", "sm_75"),
    "rocm6.0 2.3 2.4": ("gfx900 gfx1100", "gfx803 gfx1101"),
    "rocm6.1 2.4 2.6": ("gfx900 gfx1101", "gfx803 gfx1102"),
    "rocm6.2 2.5 2.5": ("gfx900 gfx1100", "gfx803 gfx1200"),
    "rocm6.2.4 2.6 2.6": ("gfx1100", "gfx1200"),
    "rocm6.2.4 2.7 2.7": ("gfx1200", "gfx1151"),
    "rocm6.3 2.7 2.9": ("gfx1102 gfx1201", "gfx803 gfx1151"),
    "rocm6.4 2.8 2.9": ("gfx900 gfx1201", "gfx1031 gfx1151"),
    "rocm7.0 2.10 2.10": ("gfx950 gfx1151", "gfx1010 gfx1103"),
    "rocm7.1 2.10 2.13": ("gfx900 gfx1150", "gfx1010 gfx1152"),
    "rocm7.2 2.11 2.14": ("gfx900 gfx1151", "gfx1010 gfx1152"),
    "cu11 1.11.0 1.14.1": ("sm_37", "sm_35"),
    "cu11 1.15.0 1.18.1": ("sm_52", "sm_50"),
    "cu12 1.19.0 1.20.2": ("sm_52 sm_120", "sm_50"),
    "cu12 1.21.0 1.22.0": ("sm_60 sm_120", "sm_52"),
    "cu12 1.23.0 1.23.0": ("sm_60 sm_90", "sm_52 sm_120"),
    "cu12 1.23.2 1.23.2": ("sm_120", "sm_52"),
    "cu12 1.24.1 1.26.0": ("sm_60 sm_120", "sm_52"),
    "cu13 1.27.0 1.28.0": ("sm_100 sm_121", "sm_70 sm_103"),
    "cu13 1.29.0 1.32.0": ("sm_75 sm_120", "sm_100 sm_121"),
    "cu13 1.29.0 1.31.1 aarch64": ("sm_121", "sm_87"),
    "cu13 1.32.0 1.32.0 aarch64": ("sm_87 sm_103 sm_121", "sm_80"),
}


def status(sites, arch, flavor, version, machine="x86_64", **gpu):
    line, base = torch(version, flavor), "python:3.12"
    if len(flavor) == len("cu12"):
        line = f"RUN pip install onnxruntime-gpu=={version}"
        base = f"nvidia/cuda:{flavor[2:]}.0.0-cudnn{'8' * (flavor == 'cu11')}-runtime-ubuntu24.04"
    return sites.dockerfile(arch, line, base=base, machine=machine, **gpu).status("image.framework")


def test_no_row_is_left_out():
    keys = ("flavor", "from", "to", "machine")
    assert {" ".join(row[k] for k in keys if k in row) for row in FACTS["wheels"]
            if row["package"] != "ctranslate2"} == set(ROWS)


@pytest.mark.parametrize("row", ROWS)
def test_architectures(sites, row):
    flavor, first, last, *machine = row.split()
    for version in {first, last} if last.count(".") == 2 else {f"{first}.0", f"{last}.1"}:
        for archs, expected in zip(ROWS[row], ("pass", "fail")):
            assert {a: status(sites, a, flavor, version, *machine) for a in archs.split()
                    } == dict.fromkeys(archs.split(), expected), version


@pytest.mark.parametrize("flavor, version", [("cu124", "2.3.1"), ("cu124", "2.7.0"),
                                             ("cu126", "2.15.0"), ("cu140", "2.20.0"),
                                             ("cu132", "2.16.1"), ("cu13", "1.33.0")])
def test_what_the_tables_do_not_hold_is_never_failed(sites, flavor, version):
    assert status(sites, "sm_37", flavor, version) == "unknown"


@pytest.mark.parametrize("version, expected", [("1.23", "unknown"), ("1.24", "pass")])
def test_an_image_that_is_known_only_to_the_minor_release(sites, version, expected):
    profile = sites.directory / "mine.json"
    profile.write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "speaches, rebuilt", "extends": "speaches",
        "images": [{"image": "localhost/mine:1", "holds": f"onnxruntime-gpu=={version}"}]}))
    report = sites.report("check", "sm_120", "--engine", profile, "--image", "localhost/mine:1")
    assert report.status("image.framework") == expected


def test_ptx_needs_the_driver_of_the_toolkit_that_made_it(sites):
    assert [status(sites, "sm_100", "cu12", version, cuda="12.4")
            for version in ("1.22.0", "1.26.0")] == ["pass", "fail"]


@pytest.mark.parametrize("flavor, version, old, new", [("cu130", "2.9.0", "579.99", "580.65"),
                                                       ("cu126", "2.9.0", "520.61", "525.60")])
def test_drivers(sites, flavor, version, old, new):
    assert [status(sites, "sm_86", flavor, version, driver=d)
            for d in (old, new)] == ["fail", "pass"]


@pytest.mark.parametrize("machine, version, flavor", [
    ("x86_64", "2.4.1", "cu121"), ("x86_64", "2.5.0", "cu124"), ("x86_64", "2.6.0", "cu124"),
    ("x86_64", "2.7.1", "cu126"), ("x86_64", "2.8.0", "cu128"), ("x86_64", "2.10.0", "cu128"),
    ("x86_64", "2.11.0", "cu130"), ("aarch64", "2.10.0", "cpu"), ("aarch64", "2.11.0", "cu130"),
    ("x86_64", "2.0.1", "cu117"), ("x86_64", "2.14.1", "cu130"), ("x86_64", "2.15.0", "cu132"),
    ("aarch64", "2.16.0", "cu132")])
def test_the_default_index(sites, machine, version, flavor):
    report = sites.dockerfile("sm_90", f"RUN pip install torch=={version}", machine=machine)
    assert report.rule("image.framework")["evidence"]["flavor"] == flavor


@pytest.mark.parametrize("version, base, expected", [
    ("1.18.1", "12.4.1-cudnn", "fail"), ("1.19.0", "12.4.1-cudnn", "pass"),
    ("1.26.0", "12.4.1-cudnn", "pass"), ("1.27.0", "12.4.1-cudnn", "fail"),
    ("1.27.0", "13.0.0-cudnn", "pass"), ("1.22.0", "12.1.1-cudnn8", "fail"),
    ("1.22.0", "12.4.1", "fail")])
def test_onnx_runtime_needs_its_cuda_and_cudnn(sites, version, base, expected):
    report = sites.dockerfile("sm_86", f"RUN pip install onnxruntime-gpu=={version}",
                              base=f"nvidia/cuda:{base}-runtime-ubuntu22.04")
    assert report.status("image.framework") == expected


@pytest.mark.parametrize("version, effect", [("1.27.0", "falls back to the CPU"),
                                             ("1.28.0", "fail with NOT_IMPLEMENTED")])
def test_the_effect_of_a_missing_cudnn(sites, version, effect):
    report = sites.dockerfile("sm_86", f"RUN pip install onnxruntime-gpu=={version}",
                              base="nvidia/cuda:13.0.0-runtime-ubuntu24.04")
    assert effect in report.rule("image.framework")["message"]


@pytest.mark.parametrize("arch, override, expected", [
    ("gfx1031", "10.3.0", "pass"), ("gfx1032", "11.0.0", "fail"), ("gfx1102", "11.0.0", "warn"),
    ("gfx1151", "11.0.0", "warn"), ("gfx1100", "10.3.0", "fail"), ("gfx1100", "11.0.0", "pass"),
    ("gfx1010", "10.3.0", "warn")])
def test_overrides(sites, arch, override, expected):
    report = sites.dockerfile(arch, torch("2.8.0", "rocm6.4"),
                              f"ENV HSA_OVERRIDE_GFX_VERSION={override}")
    assert report.status("image.framework") == expected


def test_a_profile_adds_rows(sites):
    profile = sites.directory / "mine.json"
    profile.write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "Kokoro, rebuilt", "extends": "kokoro",
        "images": [{"image": "localhost/mine:new", "holds": "torch==2.20.0+cu130"}],
        "wheels": [{"package": "torch", "flavor": "cu130", "from": "2.20", "to": "2.20",
                    "targets": "sm_130"}]}))

    def check(arch):
        return sites.report("check", arch, "--engine", profile, "--image", "localhost/mine:new")

    assert check("sm_130").status("image.framework") == "pass"
    assert "kokoro-fastapi-gpu:latest" in check("sm_86").rule("image.framework")["fix"]["summary"]
