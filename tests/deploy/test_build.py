"""Builds a GPU engine as the README describes, with real Podman and the printed Containerfile."""

import contextlib
import re
import shlex
import subprocess

import models
from hosts import EXAMPLE, SOURCE
from hosts.root import LIBDIR
from rules.image.stage import Stage, with_libraries
from rules.image.test_podman import ENGINE, with_mock_driver

from . import readme

HEADING = "An engine that you build for a GPU"
# There is no network, so the base image's apt-get and cmake only record their arguments.
BASE = r"""
FROM localhost/engine
RUN printf '#!/bin/sh\necho "${0##*/} $*" >>/asked\n' >/bin/apt-get && chmod +x /bin/apt-get && \
    cp /bin/apt-get /bin/cmake && echo 'mkdir -p /build; cp /asked /build/tts-server' >>/bin/cmake
"""


def test_the_build_flags_reach_the_build(machine, tmp_path):
    generate, build, *_ = readme.commands(HEADING)
    assert build.startswith("podman build --build-arg-file ")
    machine.put(EXAMPLE, "/srv/census.json")
    for name, architecture in [("talker", "qwen3-tts"), ("codec", "qwen3-tts-tokenizer")]:
        model = models.gguf(tmp_path / name, architecture)
        machine.put(model, f"/home/tts/source/{name}.gguf", "tts")
    machine.run("mkdir base; cat >base/Containerfile; podman build --network=none"
                " -t docker.io/library/ubuntu:24.04 base", "tts", input=BASE.encode())

    def printed(part):
        return machine.run("tts-preflight generate --census /srv/census.json --device igpu"
                           f" --print {part}", "tts").stdout.strip()

    # Remove the ARG defaults, so that the build arguments can only come from the file.
    containerfile = re.sub(r"^(ARG \w+)=.*", r"\1", printed("containerfile"), flags=re.MULTILINE)
    machine.run(f"cd source; cat >Containerfile; {generate} --census /srv/census.json; {build}",
                "tts", input=containerfile.encode())

    unit = machine.run("cat source/*/*.container", "tts").stdout
    image = shlex.quote(re.search("^Image=(.*)", unit, re.MULTILINE)[1])
    asked = machine.run(f"podman run --entrypoint cat {image} /app/tts-server /asked", "tts").stdout
    assert "-DGGML_VULKAN=ON" in asked
    for part in ("build-packages", "cmake", "run-packages"):
        assert f" {printed(part)}\n" in asked


def test_the_image_probe_runs_as_written_beside_a_constructed_igpu(tmp_path):
    probe = re.search("`(tts-preflight .* --probe-image)`", (SOURCE / "README.md").read_text())[1]
    with contextlib.closing(Stage(tmp_path / "host")) as stage:
        stage.derive("loader", "scratch", {**ENGINE, **with_libraries(f"{LIBDIR}/libvulkan.so.1")})
        with_mock_driver(stage, "qwentts")
        environment = ["LD_PRELOAD=libumockdev-preload.so.0", "UMOCKDEV_DIR=/run/host",
                       f"ASAN_OPTIONS={stage.host.env['ASAN_OPTIONS']}"]
        program, *words = shlex.split(probe)
        said = subprocess.run(stage.command(f"/run/programs/{program}", *words, "--verbose",
                                            user="tts", env=environment),
                              capture_output=True, text=True).stdout

    assert re.search(r"ok +device .*\[image.probe-device\]", said), said
