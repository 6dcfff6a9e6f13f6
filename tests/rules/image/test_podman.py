"""check --probe-image with real Podman, on images that start from a bare Debian 12."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import rigs
from hosts import BUILD, GiB
from hosts.root import LIBDIR
from hosts.software import faulty_layer

from .stage import ADDRESS, NODE, Stage, with_libraries

pytestmark = pytest.mark.xdist_group("stage")

ICDS = "/usr/share/vulkan/icd.d"
ENGINE = {"/app/tts-server": Path("/usr/bin/true")}
MOCK = f"{LIBDIR}/libvulkan_mock.so"


def manifest(name, library):
    return {f"{ICDS}/{name}_icd.x86_64.json": json.dumps({
        "file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}})}


def real_driver(name, tree=None):
    library = f"{LIBDIR}/libvulkan_{name}.so"
    return {**with_libraries(library, tree=tree), **manifest(name, library)}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """A Podman environment with two images: "bare", and "loader", which has the Vulkan loader."""
    tree = rigs.path("bookworm")
    stage = Stage(tmp_path_factory.mktemp("podman") / "host")
    try:
        stage.import_tree("bare", tree)
        stage.derive("loader", "bare", {**ENGINE, **with_libraries(f"{LIBDIR}/libvulkan.so.1")},
                     "VOLUME /data")
        yield stage
    finally:
        stage.close()


@pytest.fixture(autouse=True)
def nothing_is_left(stage):
    yield
    stage.set_node(0o660, "render")
    assert stage.leftovers() == []


def with_mock_driver(stage, name, fault=None):
    settings = {"fault": fault, "devices": [stage.gpu.vulkan()]}
    driver = with_libraries(BUILD / "mocks/vulkan.so")
    driver[MOCK] = driver.pop(str(BUILD / "mocks/vulkan.so"))
    return stage.derive(name, "loader", {**driver, **manifest("radeon", MOCK),
                                         f"{MOCK}.json": json.dumps(settings)})


@pytest.fixture(scope="module")
def hanging(stage):
    return with_mock_driver(stage, "hang", "hang")


def vulkan_cause(report):
    assert (report.status("image.probe"), report.returncode) == ("pass", 1), report["findings"]
    return report.rule("image.probe-vulkan")["evidence"]["cause"]


def test_no_loader(stage):
    report = stage.check("bare")

    assert vulkan_cause(report) == "no-loader"
    assert "libvulkan1 mesa-vulkan-drivers" in report.rule("image.probe-vulkan")["fix"]["summary"]
    assert report.status("image.probe-node") == "pass"
    assert report.status("image.probe-program") == "fail"


def test_no_driver(stage):
    report = stage.check("loader")

    assert vulkan_cause(report) == "no-driver"
    assert report.status("image.probe-program") == "pass"


def test_software_only_then_a_driver_that_finds_nothing(stage):
    report = stage.check(stage.derive("software", "loader", real_driver("lvp")))
    assert vulkan_cause(report) == "software-only"
    assert "llvmpipe" in report.rule("image.probe-vulkan")["message"]

    radv = {place: source for place, source in real_driver("radeon").items()
            if place not in real_driver("lvp")}
    assert vulkan_cause(stage.check(stage.derive("mesa", "software", radv))) == "unrecognised"

    stage.set_node(0o660, "video")
    assert vulkan_cause(stage.check("mesa")) == "node"


def test_driver_that_lacks_a_library(stage):
    library = f"{LIBDIR}/libvulkan_radeon.so"
    report = stage.check(stage.derive("copied", "loader", {library: Path(library),
                                                           **manifest("radeon", library)}))

    assert vulkan_cause(report) == "driver-broken"
    assert "cannot open shared object file" in report.rule("image.probe-vulkan")["message"]


@pytest.mark.parametrize("mode, group, args, errno", [
    (0o660, "render", (), 0),
    (0o660, "video", (), 13),
    # The account is in the group, but the container is not.
    (0o660, "render", ("--access", "none"), 13),
    (0o666, "video", (), 0)])
def test_node_opens_or_not(stage, mode, group, args, errno):
    stage.set_node(mode, group)
    finding = stage.check("loader", *args).rule("image.probe-node")

    assert (finding["status"], finding["evidence"]["errno"]) == ("fail" if errno else "pass", errno)
    assert NODE in finding["message"]


def test_real_radv_is_device_0_with_the_reference_heaps(stage, strix_halo):
    debian, shim = rigs.path("debian"), f"{LIBDIR}/libamdgpu_noop_drm_shim.so"
    files = {**with_libraries(f"{LIBDIR}/libvulkan.so.1", shim, tree=debian),
             **real_driver("radeon", debian), "/shim.so": strix_halo, **ENGINE}
    image = stage.derive("radv", "scratch", files,
                         f"ENV LD_PRELOAD=/shim.so:{shim} AMDGPU_GPU_ID=gfx1150")
    finding = stage.check(image).rule("image.probe-device")

    assert finding["status"] == "pass" and ADDRESS in finding["message"]
    assert [round(heap[key] / GiB, 2) for key in ("size_bytes", "budget_bytes")
            for heap in finding["evidence"]["entry"]["heaps"]] == [38.67, 77.33, 32.58, 65.16]


def test_backend_with_an_undefined_symbol(stage, tmp_path):
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "backend.so"], text=True,
                   input="int gone(void); int f(void) { return gone(); }", check=True)
    report = stage.check(stage.derive("undefined", with_mock_driver(stage, "healthy"),
                                      {"/app/libggml-vulkan.so": tmp_path / "backend.so"}))

    assert report.status("image.probe-device") == "pass"
    assert report.status("image.probe-backend") == "fail"
    assert "undefined symbol: gone" in report.rule("image.probe-backend")["message"]


def test_driver_that_crashes(stage):
    assert vulkan_cause(stage.check(with_mock_driver(stage, "crash", "crash"))) == "crash"


def test_root_looks_with_the_podman_of_the_account(stage):
    report = stage.check("loader", "--user", "tts", user="root")
    assert (vulkan_cause(report), report.status("image.probe-node")) == ("no-driver", "pass")

    stage.set_node(0o660, "video")
    assert stage.check("loader", "--user", "tts", user="root").status("image.probe-node") == "fail"


def test_rootful(stage):
    assert stage.check("loader", user="root").rule("image.probe")["evidence"]["cause"] == "no-image"

    stage.set_node(0o600, "root")
    report = stage.check(stage.derive("libc", "scratch", with_libraries("/usr/bin/true"),
                                      user="root"), user="root")
    assert (vulkan_cause(report), report.status("image.probe-node")) == ("no-loader", "pass")
    assert stage.leftovers("root") == []


def test_image_without_glibc(stage):
    report = stage.check(stage.derive("empty", "scratch", {"/file": ""}))

    assert report.status("image.probe") == "unknown"
    assert "glibc" in report.rule("image.probe")["fix"]["summary"]


def test_named_volume_is_not_created(stage):
    report = stage.check("bare", "--volume", "engine:/app")

    assert report.status("image.probe-program") == "unknown"


def test_time_out_keeps_the_earlier_answers(stage, hanging):
    report = stage.check(hanging, "--timeout", "5")

    assert report.rule("image.probe")["evidence"]["cause"] == "timeout"
    assert report.status("image.probe-node") == "pass"
    assert report.status("image.probe-vulkan") is None


@pytest.mark.parametrize("number, process", [(signal.SIGINT, "tts-preflight-v"),
                                             (signal.SIGTERM, "tts-preflight-v"),
                                             (signal.SIGINT, "conmon"), (signal.SIGINT, "crun")])
def test_interrupted(stage, hanging, number, process):
    """Interrupts the check both while the helper runs and while the container is being created."""
    command = stage.check_command(hanging, "--timeout", "100")
    with subprocess.Popen(command, stdout=subprocess.PIPE,  # a background job ignores SIGINT
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as outer:
        while process not in stage.processes():
            assert outer.poll() is None
            time.sleep(0.005)
        (pid,) = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().split()
        os.kill(int(pid), number)

        assert outer.communicate(timeout=60)[0] == b""
    assert outer.returncode == -number


@pytest.mark.parametrize("more", ["", "--codec-chunk-dur --device"])
def test_the_command_line_follows_the_program_in_the_image(stage, tmp_path, more):
    source = ('int puts(const char *);'
              f'int main(void) {{ puts("--model --codec --host --port {more}"); }}')
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "server"], text=True, input=source,
                   check=True)
    image = stage.derive(f"usage{len(more)}", "loader", {"/app/tts-server": tmp_path / "server"})
    own, legacy = (stage.check(image, *args).rule("image.probe-usage")
                   for args in ([], ["--engine", "qwentts-legacy"]))

    assert (own["status"], own["fix"], legacy["status"]) == ("pass", None, "pass")
    assert bool(legacy["fix"]) == bool(more)


def test_the_images_own_driver_is_held_to_known_answers(stage):
    library = f"{LIBDIR}/libvulkan_lvp.so"
    image = stage.derive("computing", "loader", {
        **with_libraries(library), **manifest("radeon", library), **faulty_layer()},
        f"ENV PCI_ADDRESS={ADDRESS}")
    healthy, faulty = (stage.check(image, "--env", f"FAULT={fault}") for fault in ("", "gather"))

    assert (healthy.status("device.compute"), faulty.status("device.compute")) == ("pass", "fail")
    assert "another release of Mesa" in faulty.rule("device.compute")["fix"]["summary"]
