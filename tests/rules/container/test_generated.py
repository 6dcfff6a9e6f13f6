"""Tests that generated files pass the audit, both before and after installation."""

import pytest

from hosts.written import add_link, fill_in, save, troubles

HOME = "/home/tts/.config/containers/systemd"
TARGETS = {
    "vulkan": ["--device", "igpu", "--backend", "vulkan"],
    "nvidia-vulkan": ["--device", "nvidia", "--backend", "vulkan"],
    "cuda": ["--device", "nvidia", "--backend", "cuda"],
    "hip": ["--device", "igpu", "--backend", "hip"],
    "xdna": ["--device", "0000:c6:00.1", "--engine", "generic", "--exec", "serve"],
    "hexagon": ["--backend", "hexagon", "--engine", "llama"],
    "rknn": ["--backend", "rknn", "--engine", "inflect"],
    "cpu": ["--backend", "cpu"],
    "non-root": ["--device", "igpu", "--backend", "hip", "--engine", "kokoro"],
}


def generate(host, *args):
    result = host.run("generate", "--output-dir", "out", *args)
    assert result.returncode == 0, result.stderr
    fill_in(host, "out")


def test_a_unit_that_was_given_no_model_is_not_ready(reference):
    reference.run("generate", "--output-dir", "out", "--device", "igpu")
    last = reference.run("--device", "igpu").stdout.splitlines()[-1]

    assert reference.report("audit", "out").rules("fail") == {"unit.mounts"}
    assert "the model (add --model)" in last


@pytest.mark.parametrize("access", ["auto", "group", "acl", "world", "rootful"])
@pytest.mark.parametrize("target", TARGETS)
def test_before_installation(reference, target, access):
    reference.stop_clock()
    who = ["--rootful"] if access == "rootful" else ["--user", "tts"]
    if target == "hexagon":
        reference.hexagon()
    if target == "rknn":
        reference.rknpu()
    if access in ("acl", "world"):
        reference.user("tts")
    generate(reference, *TARGETS[target], *who, *(["--access", access] * (access != "rootful")))

    for operand in ("out", "out/tts-engine.container"):
        report = reference.report("audit", "--strict", *who, operand)
        # Kokoro's image runs on this GPU only by overriding the GPU's reported architecture.
        doubts = {"image.framework": ("warn", 13)} if target == "non-root" else {}
        # The memlock limit of the reference host's systemd user manager is too low for XRT.
        if target == "xdna" and access != "rootful":
            doubts = {"npu.memlock": ("fail", None)}
        assert (troubles(report), report.returncode) == (doubts, len(doubts))
        assert report.status("unit.device") == "pass"
        assert report.status("access.node") == (None if target == "cpu" else "pass")


@pytest.mark.parametrize("target, base", [("vulkan", "ubuntu:24.04"), ("vulkan", "fedora:42"),
                                          ("nvidia-vulkan", "debian:13"),
                                          ("hip", "rocm/dev-ubuntu-24.04:7.2-complete"),
                                          ("cuda", "nvidia/cuda:12.8.1-devel-ubuntu24.04"),
                                          ("cpu", "ubuntu:24.04")])
def test_with_its_containerfile(reference, target, base):
    args = [*TARGETS[target], "--user", "tts", "--base", base, "--engine", "inflect"]
    generate(reference, *args)
    save(reference, "out/Containerfile",
         reference.run("generate", "--print", "containerfile", *args).stdout)
    report = reference.report("audit", "--user", "tts", "out")

    assert troubles(report) == {}
    assert report.status("image.backend") == report.status("image.espeak") == "pass"


def test_the_build_arguments_beside_a_containerfile_fill_it_in(reference):
    save(reference, "out/Containerfile", "FROM ubuntu:24.04\nARG BUILD_PACKAGES RUN_PACKAGES "
         "CMAKE_ARGS\nRUN apt-get install $BUILD_PACKAGES $RUN_PACKAGES && cmake $CMAKE_ARGS .\n")
    assert reference.report("audit", "out", "--device", "igpu").rules("unknown")

    generate(reference, *TARGETS["vulkan"], "--force")
    assert troubles(reference.report("audit", "out")) == {}


@pytest.mark.parametrize("manager, expected", [(False, None), (True, "warn")])
def test_install_sh_is_yet_to_join_the_group(reference, manager, expected):
    reference.user("tts", manager=manager)
    generate(reference, *TARGETS["vulkan"], "--user", "tts")
    found = troubles(reference.report("audit", "--user", "tts", "out"))

    assert [status for status, _ in found.values()] == [expected] * bool(expected)


def test_after_installation_the_link_must_exist(reference):
    generate(reference, *TARGETS["vulkan"], "--user", "tts")
    reference.write(f"{HOME}/tts-engine.container",
                    (reference.directory / "out/tts-engine.container").read_text())
    assert reference.report("audit", user="tts").rules("fail", "warn", "unknown") == {"unit.path"}

    add_link(reference.igpu, "/dev/tts_engine_gpu")
    assert troubles(reference.report("audit", user="tts")) == {}


def test_the_generated_dropin_mends_the_reference_unit(reference):
    args = [*TARGETS["vulkan"], "--user", "tts", "--unit", "own"]
    save(reference, "own.container", "[Container]\nImage=a\nAddDevice=/dev/dri/renderD128\n")
    for part, name in (("dropin", "own.container.d/gpu.conf"), ("udev", "99-own.rules")):
        save(reference, name, reference.run("generate", "--print", part, *args).stdout)

    assert troubles(reference.report("audit", "--user", "tts", ".")) == {}
