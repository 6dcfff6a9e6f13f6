"""Tests how long recorded facts about an image tag are trusted, and the CUDA compat library."""

import json

import pytest

from hosts import Host, Report, run
from hosts.root import FIXED_TIME

from .gpus import fixes, torch

DAY = 86400
RECORDED = 1767225600  # 2026-01-01
HOOK = """  hooks:
  - hookName: createContainer
    path: /usr/bin/nvidia-cdi-hook
    args: [nvidia-cdi-hook, enable-cuda-compat, --host-driver-version=550.54]
"""


def write_profile(folder, **row):
    (folder / "mine.json").write_text(json.dumps({
        "schema_version": 1, "name": "mine", "summary": "An engine", "extends": "generic",
        "framework": "torch", "images_source": "its Dockerfile, 2026-01",
        "images": [{"image": "localhost/mine:latest", "tags": "*", "holds": "torch==2.8.0+cu126",
                    **row}]}))
    return folder / "mine.json"


def finding(sites, arch, tag, days, gpu={}, **row):
    profile = write_profile(sites.directory, **row)
    return sites.compose(arch, f"localhost/mine:{tag}", args=["--engine", profile],
                         time=RECORDED + days * DAY, **gpu).rule("image.framework")


@pytest.mark.parametrize("arch, status", [("sm_86", "pass"), ("sm_120", "fail")])
def test_a_floating_tag_is_trusted_for_a_year(sites, arch, status):
    assert [finding(sites, arch, "latest", days)["status"] for days in (-30, 365)] == [status] * 2

    expired = finding(sites, arch, "latest", 366)
    assert expired["status"] == "unknown" and "366 days before the census" in expired["message"]
    assert "--probe-image" in expired["settled_by"]
    assert finding(sites, arch, "v1.2.0", 2000)["status"] == status


def test_a_live_census_has_the_hosts_time(host):
    host.stop_clock()
    assert host.census()["time"] == FIXED_TIME


def test_the_cuda_of_its_base_expires_too(sites):
    gpu = {"driver": "550.54", "cuda": "12.4"}
    assert [finding(sites, "sm_86", "main", days, gpu, cuda="12.8")["status"]
            for days in (1, 400)] == ["fail", "unknown"]


def test_what_the_tag_itself_says_does_not_expire(sites):
    assert [finding(sites, "sm_86", tag, 2000, holds="torch+cpu")["status"]
            for tag in ("latest-cpu", "latest")] == ["fail", "unknown"]


def test_an_install_on_an_expired_base_still_counts(sites):
    def status(*lines):
        return sites.dockerfile("sm_120", *lines, base="ghcr.io/remsky/kokoro-fastapi-gpu:latest",
                                args=["--backend", "cuda"], time=FIXED_TIME + 20000 * DAY
                                ).status("image.framework")

    assert [status("RUN true"), status(torch("2.6.0", "cu124"))] == ["unknown", "fail"]


def test_an_expired_row_still_chooses_the_tag(sites):
    result = sites.run("generate", "sm_120", "--engine", "kokoro", "--print", "compose",
                       time=FIXED_TIME + 20000 * DAY)
    assert "gpu:latest-cu128" in result.stdout


@pytest.mark.parametrize("variable, expected", [("CUDA_VERSION=13.1.0", "fail"),
                                                ("CUDA_VERSION=12.4.1", "unknown")])
def test_the_pulled_image_outranks_the_row(host, variable, expected):
    host.nvidia(name="NVIDIA GeForce RTX 3090")
    host.install()
    host.docker(CgroupDriver="cgroupfs")
    host.nvidia_toolkit()
    host.images(mine=("localhost/mine:v1", {"Env": [variable]}))
    host.write("/srv/compose.yaml", "services: {tts: {image: 'localhost/mine:v1', gpus: all}}")
    report = Report(host.run("audit", "--json", "/srv/compose.yaml", "--engine",
                             write_profile(host.directory, cuda="13.1")))
    message = report.rule("image.framework")["message"]
    assert report.status("image.framework") == expected and "the pulled image" in message


@pytest.fixture(scope="module")
def cdi_censuses(tmp_path_factory):
    """Censuses of a Podman host, without and with nvidia-cdi-hook in its CDI spec."""
    host = Host(tmp_path_factory.mktemp("cdi"))
    spec = host.cdi(host.nvidia(name="NVIDIA GeForce RTX 3090"))
    host.install()
    host.nvidia_toolkit()
    without = dict(host.census())
    host.write("/usr/bin/nvidia-cdi-hook", "")
    host.append(spec, HOOK)
    return without, dict(host.census())


@pytest.mark.parametrize("changes, expected", [
    ({}, "fail"), ({"hook": False}, "pass"), ({"name": "NVIDIA L4"}, "pass"),
    ({"base": "12.4"}, "pass"), ({"toolkit": "1.20.0"}, "fail"),
    ({"toolkit": "1.20.0", "driver": "555.42"}, "pass"),
    ({"toolkit": "1.20.0", "base": "12.8"}, "fail"),
    ({"toolkit": "1.20.0", "base": "12.8", "driver": "555.42"}, "unknown"),
    ({"old_census": True, "toolkit": "1.17.5"}, "fail"),
    ({"old_census": True, "toolkit": "1.17.4"}, "pass")])
def test_cdi_puts_the_compat_library_first(cdi_censuses, tmp_path, changes, expected):
    case = {"hook": True, "name": "NVIDIA GeForce RTX 3090", "base": "12.9", "toolkit": "1.18.0",
            "driver": "550.54", "old_census": False, **changes}
    census = json.loads(json.dumps(cdi_censuses[case["hook"]]))
    census["devices"][0]["name"] = case["name"]
    census["toolkit"]["nvidia"]["version"] = case["toolkit"]
    census["nvidia"].update(module_version=case["driver"], library_version=case["driver"],
                            cuda_version="12.4")
    if case["old_census"]:
        del census["cdi"][0]["compat_hook"]
    (tmp_path / "census.json").write_text(json.dumps(census))
    found = Report(run("check", "--json", "--census", tmp_path / "census.json", "--rootful",
                       "--engine", write_profile(tmp_path, cuda=case["base"]), "--backend", "cuda",
                       "--image", "localhost/mine:v1")).rule("image.framework")

    assert found["status"] == expected
    if expected == "fail":
        assert "error 804" in found["message"]
        assert ("--disable-hook" in fixes(found)) == (case["toolkit"] != "1.17.5")
