"""Tests audit of Containerfiles against constructed hosts."""

import pytest

from hosts.written import KEEP, LINK, audit, remarks, save, troubles, unit

from .recipes import APT, MESA, TOOLS, VULKAN, image, staged


@pytest.mark.parametrize("args", [VULKAN, ()])
def test_the_reference_containerfile_gives_each_fault_in_turn(reference, args):
    tools, last = "libvulkan-dev glslang-dev", f"RUN {APT} libgomp1"
    off = image(reference, staged("cmake -B build -DGGML_VULKAN=OFF", tools, last=last), *args)
    assert troubles(off)["image.backend"] == ("fail", 4)
    assert off.rule("image.backend")["fix"]["line"] == "-DGGML_VULKAN=ON"

    on = image(reference, staged(tools=tools, last=last), *args)
    assert troubles(on) == {"image.build-packages": ("fail", 4), "image.vulkan-driver": ("fail", 5)}
    assert on.rule("image.build-packages")["evidence"]["packages"] == ["glslc", "spirv-headers"]

    built = image(reference, staged(last=last), *args)
    assert troubles(built) == {"image.vulkan-driver": ("fail", 5)}

    line = built.rule("image.vulkan-driver")["fix"]["line"]
    assert "mesa-vulkan-drivers" in line
    assert troubles(image(reference, staged(last=line), *args)) == {}


@pytest.mark.parametrize("build, status", [
    ("cmake -B build -D GGML_VULKAN:BOOL=true", "pass"),
    ("cmake -B build '-DGGML_VULKAN=1' # -DGGML_VULKAN=OFF", "pass"),
    ("cmake -DGGML_VULKAN=ON -DGGML_VULKAN=OFF .", "fail"),
    ("cmake -DENGINE_ENABLE_VULKAN=OFF -DGGML_VULKAN=ON .", "fail"),
    ("if [ -e x ]; then cmake -DGGML_VULKAN=OFF .; else cmake -DGGML_VULKAN=ON .; fi", "pass"),
    ('A=-DGGML_NATIVE=OFF; A="$A -DGGML_VULKAN=ON"; cmake $A .', "pass"),
    ("bash -ec 'cmake -DGGML_VULKAN=OFF .'", "fail"),
    ("echo -DGGML_VULKAN=ON; cmake -DGGML_CUDA=OFF .", "fail"),
    ('CMAKE_ARGS="-DGGML_NATIVE=OFF -DGGML_VULKAN=on" pip install bindings', "pass"),
    ("cmake -B build GGML_VULKAN=ON", "fail"),
    ("cmake -B build -DGGML_VULKAN=ON GGML_VULKAN=OFF", "pass"),
    ("GGML_VULKAN=ON cmake -B build", "fail"),
    ("cmake -B build && cmake --build build -DGGML_VULKAN=ON", "fail"),
    ('cmake -B build "-DGGML_NATIVE=OFF -DGGML_VULKAN=ON"', "fail"),
    ('CMAKE_ARGS="GGML_VULKAN=ON" pip install bindings', "fail"),
    ("make GGML_VULKAN=1", "pass"),
    ("cmake -B b -DGGML_VULKAN=ON && cmake -B ./b/ -DGGML_VULKAN=OFF", "fail"),
    ("cmake -Bb -DGGML_VULKAN=ON && cmake --build b && cmake -B b -DGGML_VULKAN=OFF", "fail"),
    ("cmake -B b -DGGML_VULKAN=OFF && cmake -B b -DGGML_VULKAN=ON", "pass"),
    ("cmake -B b -DGGML_VULKAN=ON && cmake -B b -DGGML_NATIVE=OFF", "pass"),
    ("cmake -B b -DGGML_VULKAN=ON && cmake -B cpu -DGGML_VULKAN=OFF", "pass"),
    ("cmake -B b -DGGML_VULKAN=ON && cd ../other && cmake -B b -DGGML_VULKAN=OFF", "pass"),
    ("cmake -B b -DGGML_VULKAN=ON && make -C b install && cmake -B b -DGGML_VULKAN=OFF", "pass"),
    ("cmake -B b -DGGML_VULKAN=ON || cmake -B b -DGGML_VULKAN=OFF", "pass"),
    ("if [ -n x ]; then cmake -DGGML_VULKAN=ON .; else cmake -DGGML_VULKAN=OFF .; fi", "pass"),
    ("export CMAKE_ARGS=-DGGML_VULKAN=ON; pip install bindings", "pass"),
    ("export CMAKE_ARGS=-DGGML_VULKAN=ON; CMAKE_ARGS=-DGGML_VULKAN=OFF; pip install a", "fail"),
    ("export CMAKE_ARGS=-DGGML_VULKAN=ON; cmake -B build && make", "unknown"),
    ("./build-vulkan.sh", "unknown"),
    ("cmake --preset release", "unknown"),
    ("cmake $FLAGS -DGGML_CUDA=OFF .", "unknown"),
    ("cmake -DGGML_VULKAN=$(cat choice) .", "unknown"),
])
def test_the_backends_switch(reference, build, status):
    finding = image(reference, staged(build), *VULKAN).rule("image.backend")

    assert (finding["status"], finding["line"]) == (status, 4)


@pytest.mark.parametrize("base, last, status", [
    ("docker.io/library/debian:trixie-slim", f"RUN {APT} mesa-vulkan-drivers=25.0.7-2", "pass"),
    ("fedora:42", "RUN dnf -y install mesa-vulkan-drivers", "pass"),
    ("fedora:42", "RUN dnf -y install libgomp", "fail"),
    ("ubuntu:24.04", f"RUN {APT} libvulkan1", "fail"),
    ("ubuntu:24.04", "RUN apt-get install -y libvulkan1", "advice"),
    ("ubuntu:24.04", "RUN apt-get install -y ffmpeg", "unknown"),
    ("ubuntu:24.04", f"RUN {APT} ffmpeg", "fail"),
    ("ubuntu:24.04", "RUN apt-get install -y curl libgomp1", "fail"),
    ("ubuntu:24.04", f"RUN {APT} {MESA} && apt-get purge -y mesa-vulkan-drivers", "fail"),
    ("ubuntu:24.04", f"# RUN {APT} {MESA}\nRUN echo {MESA}", "fail"),
    ("ubuntu:24.04", "COPY --from=build /build/libggml-vulkan.so /usr/lib/", "fail"),
    ("ubuntu:24.04", 'RUN ["apt-get", "install", "mesa-vulkan-drivers"]', "pass"),
    ("ubuntu:24.04", f"RUN <<EOF\nset -e\napt-get install \\\n {MESA}\nEOF", "pass"),
    ("ubuntu:24.04", f"COPY <<-'EOF' /notes\nRUN {APT} {MESA}\n\tEOF", "fail"),
    ("ubuntu:24.04", f"RUN cat <<EOF >/notes\n{APT} {MESA}\nEOF", "fail"),
    ("ubuntu:24.04", f'ENV P "{MESA}"\nRUN --mount=type=cache,target=/c {APT} $P', "pass"),
    ("ubuntu:24.04", f"ARG P\nRUN {APT} $P", "unknown"),
    ("ubuntu:24.04", "RUN /opt/setup.sh", "unknown"),
    ("ubuntu:24.04", "RUN curl -s https://example.com/gpu | sh", "unknown"),
    ("ubuntu:24.04", "RUN xargs apt-get install -y <packages", "unknown"),
    ("ubuntu:24.04", "COPY --from=build /usr/ /usr/", "unknown"),
    ("localhost/ubuntu-gpu:1", "", "unknown"),
    ("localhost/ubuntu-gpu:1", f"RUN {APT} {MESA}", "pass"),
    ("build", "", "fail"),
])
def test_the_last_stages_driver(reference, base, last, status):
    finding = image(reference, staged(base=base, last=last), *VULKAN).rule("image.vulkan-driver")

    assert ("advice" if finding.get("advice") else finding["status"]) == status
    assert finding["line"] == 5


def test_what_the_build_stage_has_counts_only_there_and_only_in_time(reference):
    assert troubles(image(reference, staged(tools=f"{TOOLS} {MESA}", last=""))) == {
        "image.vulkan-driver": ("fail", 5)}
    late = staged(f"cmake -DGGML_VULKAN=ON . && {APT} {TOOLS}", tools="")
    assert troubles(image(reference, late)) == {"image.build-packages": ("fail", 4)}
    assert troubles(image(reference, staged(tools="vulkan-sdk"))) == {}


SELECTING = f"""\
ARG BASE=ubuntu:24.04
ARG KIND=cpu
FROM $BASE AS tools
RUN {APT} {TOOLS}
FROM tools AS build-cpu
RUN cmake -DGGML_VULKAN=OFF .
FROM tools AS build-vulkan
ARG VULKAN
RUN cmake \\
# a comment inside the command
  -DGGML_VULKAN=${{VULKAN:-ON}} .
from build-${{KIND}} as chosen
FROM ${{BASE}}
RUN {APT} {MESA}
COPY --from=chosen /build /app
"""


@pytest.mark.parametrize("args, expected", [
    ([], {"image.backend": ("fail", 6)}),
    (["--build-arg", "KIND=vulkan"], {}),
    (["--build-arg", "KIND=vulkan", "--build-arg", "VULKAN=NO"], {"image.backend": ("fail", 11)}),
    (["--target", "build-vulkan"], {"image.vulkan-driver": ("fail", 7)}),
])
@pytest.mark.parametrize("saved", [
    SELECTING, "\ufeff" + SELECTING.replace("\n", " \r\n")], ids=["plain", "windows"])
def test_only_the_stages_that_are_built_count(reference, saved, args, expected):
    assert troubles(image(reference, saved, *VULKAN, *args)) == expected


@pytest.mark.parametrize("packages, missing", [
    ("libvulkan1 libegl1 libxext6", None), (f"{MESA} libegl1", ["libxext6"]),
    ("libvulkan1 libxext6", ["libegl1"])])
def test_vulkan_on_nvidia_needs_two_libraries_and_no_mesa(reference, packages, missing):
    report = image(reference, staged(last=f"RUN {APT} {packages}"), "--device", "nvidia")

    assert report.rule("image.vulkan-driver")["evidence"].get("packages") == missing
    assert report.returncode == bool(missing)


@pytest.mark.parametrize("arch, base, extra, status", [
    ("gfx1201", "debian:12", "", "fail"),
    ("gfx1201", "debian:bookworm-slim", "-t bookworm-backports", "unknown"),
    ("gfx1201", "debian:13", "", "pass"),
    ("gfx1201", "ubuntu", "", "pass"),
    ("gfx1201", "localhost/base", "", "unknown"),
    ("gfx1151", "ubuntu:22.04", "", "warn"),
    ("gfx1100", "debian:12", "", "pass"),
])
def test_the_images_mesa_is_new_enough(host, arch, base, extra, status):
    host.amdgpu_discrete(arch=arch).vulkan()
    report = audit(host, staged(base=base, last=f"RUN {APT} {extra} {MESA}"), name="Containerfile",
                   user="root")

    assert [report.rule("image.mesa")[key] for key in ("status", "line")] == [status, 5]


def test_a_cuda_runtime_base_has_no_compiler(reference):
    base = "nvidia/cuda:12.8.1-runtime-ubuntu24.04"

    assert troubles(image(reference, staged("cmake -DGGML_CUDA=ON .", "", base, "", base))) == {
        "image.build-packages": ("fail", 4)}


@pytest.mark.parametrize("option, packages, args, status", [
    ("", "", ["--engine", "inflect"], "fail"),
    ("", "", [], "unknown"),
    ("", "libespeak-ng1", ["--engine", "inflect"], "pass"),
    ("-DAUDIOCPP_STATIC_ESPEAK=ON", "", ["--engine", "inflect"], "pass"),
    ("", "", ["--engine", "qwentts"], None),
])
def test_espeak_is_there_for_an_engine_that_loads_it(reference, option, packages, args, status):
    content = staged(f"cmake -DENGINE_ENABLE_VULKAN=ON {option} .",
                     last=f"RUN {APT} {MESA} {packages}")

    assert image(reference, content, *args).status("image.espeak") == status


def test_a_cpu_build_fails_only_when_something_says_that_a_gpu_is_meant(linked):
    content = staged("cmake -DGGML_VULKAN=OFF .", tools="", last="")
    assert troubles(image(linked, content)) == {"image.backend": ("warn", 4)}
    assert troubles(image(linked, content, "--backend", "cpu")) == {}

    report = image(linked, content, save(linked, "tts.container", unit(KEEP, f"AddDevice={LINK}")))
    assert troubles(report)["image.backend"] == ("fail", 4)
    assert "on Vulkan" in report["files"][1]["inferred"]


def test_an_image_for_another_job_is_left_alone(linked):
    save(linked, "Containerfile", f"FROM debian:11\nRUN {APT} nginx\n")
    save(linked, "tv.container", unit(KEEP, f"AddDevice={LINK}", image="localhost/tv"))

    assert troubles(linked.report("audit", ".", *VULKAN, user="tts")) == {}


def test_a_build_for_hardware_that_is_not_here_warns(host):
    host.amdgpu()
    content = "FROM nvidia/cuda:12.8.1-devel-ubuntu24.04\nRUN cmake -DGGML_CUDA=ON .\n"

    assert troubles(audit(host, content, name="Dockerfile.cuda", user="root")) == {
        "image.backend": ("warn", 2)}


@pytest.mark.parametrize("content, line", [
    ("", 1), ("RUN true\n", 1), ("FROM a\nRUN true\n  && true\n", 3), ("FROM a\nRUN <<EOF\n", 2),
    ("FROM a\n" * 300, 257)], ids=["empty", "no-from", "unjoined", "heredoc", "stages"])
def test_a_file_that_cannot_be_built_fails(reference, content, line):
    assert troubles(image(reference, content)) == {"image.syntax": ("fail", line)}


def test_variables_that_double_are_cut_off(reference):
    doubling = "ENV A=xx\n" + "ENV A=$A$A\n" * 200 + f"RUN {APT} $A"

    assert image(reference, staged(last=doubling)).status("image.vulkan-driver") == "unknown"


def test_another_stage_that_has_the_backend_is_offered(reference):
    content = ("FROM ubuntu:24.04 AS vulkan\nRUN cmake -DGGML_VULKAN=ON .\n"
               "FROM ubuntu:24.04 AS cpu\nRUN cmake -DGGML_VULKAN=OFF .\n")
    finding = image(reference, content, *VULKAN).rule("image.backend")

    assert finding["status"] == "fail" and "--target vulkan" in str(finding["alternatives"])
    targeted = image(reference, content, *VULKAN, "--target", "vulkan")
    assert targeted.status("image.backend") == "pass"


def test_a_from_with_stray_words_stops_the_build(reference):
    assert troubles(image(reference, "FROM ubuntu:24.04 build\n"))["image.syntax"] == ("fail", 1)


def test_an_ignored_switch_tells_which_backend_is_meant(reference):
    for build in ("cmake -B b GGML_VULKAN=ON",
                  "cmake -B b -DGGML_VULKAN=ON && cmake -B b -DGGML_VULKAN=OFF"):
        assert troubles(image(reference, staged(build))) == {"image.backend": ("fail", 4)}


@pytest.mark.parametrize("copy, status", [("", "fail"), ("COPY --from=first /b /gpu", "pass")])
def test_a_later_stage_overrides_the_cache_that_it_inherits(reference, copy, status):
    content = ("FROM ubuntu:24.04 AS first\nRUN cmake -B b -DGGML_VULKAN=ON && cmake --build b\n"
               f"FROM first\nRUN cmake -B b -DGGML_VULKAN=OFF && cmake --build b\n{copy}\n")

    assert image(reference, content, *VULKAN).status("image.backend") == status


@pytest.mark.parametrize("tools, expected", [
    (TOOLS, {}), ("", {"image.build-packages": ("fail", 6)})])
def test_a_variable_is_judged_in_the_stage_that_builds(reference, tools, expected):
    content = f"""\
FROM ubuntu:24.04 AS builder
ENV CMAKE_ARGS=-DGGML_VULKAN=ON
FROM builder AS wheels
RUN pip install --upgrade pip
RUN {APT} cmake {tools}
RUN pip wheel bindings
FROM builder
RUN {APT} {MESA}
COPY --from=wheels /wheels /wheels
RUN pip install /wheels/*
"""

    assert troubles(image(reference, content)) == expected


def test_pip_reads_an_arg_as_it_does_a_variable(reference):
    content = (f"FROM ubuntu:24.04\nARG CMAKE_ARGS=-DGGML_VULKAN=ON\nRUN {APT} {TOOLS} {MESA}\n"
               "RUN pip install bindings\n")

    assert image(reference, content, *VULKAN).status("image.backend") == "pass"
    assert image(reference, content, *VULKAN, "--build-arg", "CMAKE_ARGS=-DGGML_VULKAN=OFF").status(
        "image.backend") == "fail"


@pytest.mark.parametrize("packages, status", [
    ("libsdl2-dev", "pass"), ("libgtk-4-1", "unknown"), ("curl libgomp1", "fail")])
def test_another_package_may_bring_nvidias_libraries(reference, packages, status):
    report = image(reference, staged(last=f"RUN {APT} libvulkan1 {packages}"), "--device", "nvidia")
    finding = report.rule("image.vulkan-driver")

    assert finding["status"] == status
    assert ("--probe-image" in (finding.get("settled_by") or "")) == (status == "unknown")


@pytest.mark.parametrize("podman, parent, child, expected", [
    ("5.6.0", "ARG GPU=ON", "FROM tools", {}),
    ("5.6.0", "ARG GPU=OFF", "FROM tools", {"image.backend": ("fail", 7)}),
    ("5.6.0", "ARG GPU=ON", "FROM tools\nARG GPU", {}),
    ("5.6.0", "ARG GPU=ON", "FROM $PARENT", {"image.argument": ("fail", 7)}),
    ("5.6.0", "ARG GPU=${WANTED:-ON}", "FROM tools", {"image.argument": ("fail", 7)}),
    ("5.4.2", "ARG GPU=ON", "FROM tools", {"image.argument": ("fail", 7)}),
    ("5.4.2", "ARG GPU=ON", "FROM tools\nARG GPU=ON", {}),
    ("5.4.2", "ENV GPU=ON", "FROM tools", {}),
    ("5.4.2", "ARG UNUSED=1", "FROM tools\nENV GPU=ON", {}),
    ("5.4.2", "ARG JOBS=2", "FROM tools\nENV GPU=ON J=$JOBS", {"image.argument": ("warn", 6)}),
])
def test_a_stage_inherits_an_arg_where_the_builder_passes_it_on(reference, podman, parent, child,
                                                                expected):
    reference.podman(podman)
    child += "" if "\n" in child else "\n"
    content = (f"ARG PARENT=tools\nFROM ubuntu:24.04 AS tools\n{parent}\nRUN {APT} {TOOLS} {MESA}\n"
               f"{child}\nRUN cmake -DGGML_VULKAN=${{GPU:-OFF}} .\n")

    assert troubles(image(reference, content, *VULKAN)) == expected


@pytest.mark.parametrize("builder, source, status", [
    ("ubuntu:22.04", "true", "warn"), ("debian:12", "true", "pass"),
    ("ubuntu:22.04", "echo $SDK >/etc/apt/sources.list.d/sdk.list", "pass")])
def test_a_package_that_the_release_does_not_have(reference, builder, source, status):
    content = staged(f"{source} && cmake -DGGML_VULKAN=ON .", builder=builder)

    assert image(reference, content).status("image.build-packages") == status


def test_variants_for_other_hardware_are_left_alone(host):
    host.amdgpu()
    save(host, "Dockerfile.cuda", "FROM nvidia/cuda:12.8.1-devel-ubuntu24.04\n"
                                  "RUN cmake -DGGML_CUDA=ON .\n")
    save(host, "Dockerfile.cpu", "FROM ubuntu:24.04\nRUN cmake -DGGML_CUDA=OFF .\n")
    save(host, "Dockerfile.vulkan", staged())

    assert troubles(host.report("audit", ".")) == {}


@pytest.mark.parametrize("base, lines, expected", [
    ("ubuntu:22.04", ["AddDevice=/dev/dri"], "warn"),
    ("ubuntu:22.04", ["AddDevice=/dev/dri/renderD128"], "advice"),
    ("ubuntu:24.04", ["AddDevice=/dev/dri"], None)])
def test_an_old_loader_ignores_the_units_choice_of_driver(host, base, lines, expected):
    host.amdgpu_discrete()
    host.intel_gpu()
    host.podman()
    save(host, "tts.container", unit("Environment=VK_LOADER_DRIVERS_SELECT=radeon_icd*", *lines))
    report = audit(host, staged(base=base), "tts.container", name="Containerfile", user="root")

    assert remarks(report).get("image.vulkan-loader") == (expected and (expected, 5))
