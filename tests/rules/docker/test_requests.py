"""Tests the ways in which a service fails to get its GPU under Docker and Compose.

All hosts are constructed. Each fault is paired with a working configuration.
"""

import os

import pytest

from hosts import Host, written

from .compose import CDI, KOKORO, NVIDIA, audit, reserve, service, troubles

NO_COUNT = reserve("driver: nvidia", "capabilities: [gpu]")
LONG = "devices: [{source: nvidia.com/gpu=0, target: nvidia.com/gpu=0, permissions: rwm}]"


def test_a_healthy_host_hears_nothing_of_podman(nvidia):
    report = nvidia.check("--engine", "kokoro", user="tts")

    assert report.rules("fail", "warn", "unknown") == set() and report.returncode == 0
    assert (report["plan"]["runtime"], report["plan"]["user"]) == ("docker", None)
    assert not [f for f in report["findings"] if "odman" in str(f)]
    assert "AddDevice=" in nvidia.run("generate", "--print", "quadlet", user="tts").stdout
    nvidia.podman()
    assert nvidia.check(user="tts")["plan"]["runtime"] == "podman"


def test_docker_must_be_there_and_answer(nvidia):
    nvidia.docker(running=False)
    finding = nvidia.check().rule("docker.version")
    assert finding["status"] == "unknown" and finding["fix"]["commands"] == [
        "sudo systemctl start docker"]

    nvidia.path("/usr/bin/docker").unlink()
    assert nvidia.check("--runtime", "docker").status("docker.version") == "fail"


@pytest.mark.parametrize("client", ["exec sleep 600", "exit 1",
                                    """echo '{"ServerErrors": ["connection reset"]}'"""])
def test_a_daemon_that_does_not_answer_gets_a_fix(nvidia, client):
    nvidia.script("/usr/bin/docker", client)

    finding = nvidia.check("--timeout", "2").rule("docker.version")
    assert finding["status"] == "unknown" and "docker info" in str(finding["fix"])
    skipped = nvidia.check("--runtime", "docker", "--skip", "docker").rule("docker.version")
    assert "docker info" not in str(skipped)


@pytest.mark.parametrize("compose", [None, "1.29.2"])
def test_a_generated_deployment_needs_the_compose_plugin(nvidia, compose):
    nvidia.docker(compose=None)
    if compose:
        nvidia.script("/usr/bin/docker-compose", f"echo {compose}")
    assert nvidia.check().status("docker.compose") == "fail"
    assert ("docker.compose" in troubles(nvidia, NVIDIA)) == (not compose)


@pytest.mark.parametrize("line", [NVIDIA, "runtime: nvidia"])
def test_no_toolkit(nvidia, line):
    nvidia.path("/usr/bin/nvidia-container-runtime-hook").unlink()
    finding = audit(nvidia, line, image=KOKORO).rule("nvidia.toolkit")

    assert (finding["status"], finding["line"]) == ("fail", 4)
    assert "nvidia-container-toolkit" in finding["fix"]["summary"]


def test_the_runtime_must_be_known_and_be_asked_for_a_gpu(nvidia):
    lines = ["runtime: nvidia", "environment: [NVIDIA_VISIBLE_DEVICES=0]"]
    assert troubles(nvidia, *lines) == {"nvidia.toolkit": ("fail", 5)}
    nvidia.docker(runtimes=["nvidia"], CgroupDriver="cgroupfs")

    assert troubles(nvidia, *lines) == {}
    assert troubles(nvidia, lines[0]) == {"unit.device": ("unknown", 4)}
    assert troubles(nvidia, lines[0], lines[1].replace("0", "void")) == {"unit.path": ("fail", 5)}
    assert troubles(nvidia, NVIDIA, "runtime: sysbox") == {"docker.runtime": ("fail", 5)}


def test_a_toolkit_that_came_after_the_daemon_started(nvidia):
    pid_file = nvidia.path(nvidia.write("/run/docker.pid", "1"))
    assert troubles(nvidia, NVIDIA) == {}
    os.utime(pid_file, (1000, 1000))
    assert troubles(nvidia, NVIDIA) == {"nvidia.toolkit": ("warn", 4)}


def test_rootless_needs_no_cgroups_and_rootful_then_needs_the_nodes(nvidia):
    nvidia.docker(mode="rootless")
    nvidia.path("/run/docker.sock").unlink()
    assert troubles(nvidia, NVIDIA) == {"nvidia.toolkit": ("fail", 4)}
    nvidia.nvidia_toolkit(no_cgroups=True)
    assert troubles(nvidia, NVIDIA) == {}
    nvidia.docker()
    assert troubles(nvidia, NVIDIA) == {"nvidia.reload": ("fail", 4)}


@pytest.mark.parametrize("line, bad, good", [
    ("gpus: all", "2.26.1-4", "2.33.0"), ("gpus: all", "2.32.4", "5.5.1"),
    ("gpus: [{count: 1}]", "2.29.7", "2.30.0"), (NO_COUNT, "2.29.7", "2.30.0"),
    ("devices: [nvidia.com/gpu=0]", "2.26.1-4", "2.30.0"), (LONG, "2.26.1", "2.29.3"),
    (NVIDIA, "1.25.0", "1.29.2")])
def test_what_a_compose_does_not_pass_on(nvidia, line, bad, good):
    nvidia.cdi(nvidia.gpu)
    nvidia.docker(compose=bad, CgroupDriver="cgroupfs")
    report = audit(nvidia, line)
    finding = report.rule("unit.path")

    assert written.troubles(report) == {"unit.path": ("fail", 4)} and bad in finding["message"]
    if not bad.startswith("1."):
        assert troubles(nvidia, finding["fix"]["line"]) == {}
    nvidia.docker(compose=good, CgroupDriver="cgroupfs")
    assert troubles(nvidia, line) == {}


@pytest.mark.parametrize("line", [
    reserve("driver: nvidia", "count: 1"),
    reserve("count: 1", "device_ids: ['0']", "capabilities: [gpu]"),
    reserve("driver: nvidia", "count: 2", "capabilities: [gpu]"),
    reserve("driver: nvidia", "device_ids: [GPU-ffff]", "capabilities: [gpu]"),
    reserve("driver: amdgpu", "count: 1", "capabilities: [gpu]")])
def test_a_request_that_cannot_be_served(nvidia, line):
    assert troubles(nvidia, line) == {"unit.path": ("fail", 4)}


@pytest.mark.parametrize("line, program, works", [
    (NVIDIA, "1.3.0", True), (NVIDIA, "1.0.3", False), (CDI, "1.3.0", False),
    ("gpus: all", "1.6.0", False), ("devices: [nvidia.com/gpu=0]", "1.3.0", True),
    (NVIDIA, None, False), (CDI, None, True)])
def test_under_podman(nvidia, line, program, works):
    """With no podman-compose, Docker Compose talks to Podman's socket."""
    nvidia.path("/usr/bin/docker").unlink()
    nvidia.podman()
    nvidia.cdi(nvidia.gpu)
    if program:
        nvidia.podman_compose(program)
    else:
        nvidia.script("/usr/bin/docker-compose", "echo 2.26.1")
    report = audit(nvidia, line)

    assert report["plan"]["runtime"] == "podman"
    assert written.troubles(report) == ({} if works else {"unit.path": ("fail", 4)})
    assert works or troubles(nvidia, report.rule("unit.path")["fix"]["line"]) == {}


def test_a_cdi_name_needs_cdi_and_a_spec_that_docker_can_read(nvidia):
    assert "no CDI spec" in audit(nvidia, CDI).rule("unit.path")["message"]
    nvidia.cdi(nvidia.gpu, version="0.7.0")
    assert troubles(nvidia, CDI, "restart: always") == {}

    nvidia.docker("26.1.5")
    assert "CDI is off" in audit(nvidia, CDI).rule("unit.path")["message"]
    nvidia.docker("26.1.5", cdi=True)
    assert troubles(nvidia, CDI, "restart: always") == {"unit.wait": ("warn", 5)}
    nvidia.docker("25.0.0", cdi=True)
    assert troubles(nvidia, CDI) == {"nvidia.cdi-version": ("fail", 4)}


def test_vulkan_needs_the_runtime_and_graphics(nvidia):
    def variables(capabilities):
        return f"environment: [GGML_BACKEND=Vulkan0, NVIDIA_DRIVER_CAPABILITIES={capabilities}]"

    nvidia.docker(runtimes=["nvidia"], CgroupDriver="cgroupfs")
    assert troubles(nvidia, NVIDIA, variables("all")) == {"nvidia.graphics": ("fail", 4)}
    assert troubles(nvidia, NVIDIA, variables("compute"), "runtime: nvidia") == {
        "nvidia.graphics": ("fail", 5)}
    assert troubles(nvidia, NVIDIA, variables("graphics"), "runtime: nvidia") == {}


def test_the_gpu_is_lost_at_a_reload_unless_its_nodes_are_named(nvidia):
    nvidia.docker(runtimes=["nvidia"])
    assert troubles(nvidia, NVIDIA) == {"nvidia.reload": ("warn", 4)}
    line = audit(nvidia, NVIDIA).rule("nvidia.reload")["fix"]["line"]
    assert "/dev/nvidia-uvm" in line and troubles(nvidia, NVIDIA, line) == {}
    assert "nvidia.reload" in troubles(nvidia, NVIDIA, "runtime: nvidia")
    nvidia.nvidia_toolkit("1.18.0")
    assert troubles(nvidia, NVIDIA, "runtime: nvidia") == {}

    nvidia.cdi(nvidia.gpu)
    nvidia.docker("29.2.0")
    assert troubles(nvidia, NVIDIA) == {}


@pytest.mark.parametrize("settings, backend, expected", [
    ({}, "cuda", ["driver: nvidia", "/dev/nvidia-uvm"]),
    ({"runtimes": ["nvidia"]}, "vulkan", ['runtime: "nvidia"', "graphics"]),
    ({"spec": True}, "cuda", ["driver: cdi"]),
    ({"mode": "userns-remap"}, "cuda", ["driver: nvidia"])])
def test_what_is_generated_passes_its_own_audit_and_gate(nvidia, settings, backend, expected):
    if settings.pop("spec", False):
        nvidia.cdi(nvidia.gpu)
    nvidia.docker(**settings)
    done = nvidia.run("generate", "--engine", "generic", "--backend", backend,
                      "--output-dir", "out")
    text = (nvidia.directory / "out/compose.yaml").read_text()

    assert done.stderr == "" and all(part in text for part in expected) and "userns" not in text
    assert written.troubles(nvidia.report("audit", "out")) == {}
    unit = (nvidia.directory / "out/tts-engine.service").read_text()
    gate = unit.partition("tts-preflight check")[2].splitlines()[0].split()
    nvidia.path("/tmp/docker.calls").write_text("")
    assert nvidia.check(*gate).returncode == 0
    assert nvidia.path("/tmp/docker.calls").read_text() == ""


def test_a_request_on_a_host_without_nvidia_is_given_the_card_that_is_there(radeon):
    finding = audit(radeon, NVIDIA, args=["--device", "amdgpu"]).rule("unit.path")
    assert "no NVIDIA GPU" in finding["message"] and ".d:/dev/dri" in finding["fix"]["line"]


def test_amds_toolkit_serves_a_request_from_docker_28_3(radeon):
    radeon.write("/usr/bin/amd-container-runtime", "", mode=0o755)
    assert troubles(radeon, "gpus: all") == {}
    radeon.docker("28.2.0")
    assert troubles(radeon, "gpus: all") == {"unit.path": ("fail", 4)}


def test_desktop_has_a_gpu_only_on_wsl(nvidia):
    nvidia.docker(desktop="4.40.0", CgroupDriver="cgroupfs")
    assert troubles(nvidia, NVIDIA) == {"docker.desktop": ("fail", 4)}
    assert nvidia.run("generate", "--output-dir", "out").returncode == 2


def test_the_snap_takes_only_its_runtime(nvidia):
    nvidia.docker(runtimes=["nvidia"], CgroupDriver="cgroupfs")
    nvidia.link("/snap/bin/docker", "/usr/bin/docker")
    written.save(nvidia, "compose.yaml", service(NVIDIA))
    path = {"PATH": "/snap/bin:/usr/bin:/bin"}

    assert nvidia.report("audit", ".", env=path).status("nvidia.toolkit") == "fail"
    assert 'runtime: "nvidia"' in nvidia.run("generate", "--print", "compose", env=path).stdout


@pytest.mark.parametrize("desktop, toolkit, status", [
    ("4.30.0", None, "fail"), ("4.31.0", None, None), (None, "1.14.3", "fail"),
    (None, "1.14.4", None)])
def test_wsl_with_a_new_windows_driver(tmp_path, desktop, toolkit, status):
    host = Host(tmp_path)
    host.wsl()
    host.docker(desktop=desktop)
    if toolkit:
        host.nvidia_toolkit(toolkit)
    report = host.check("--engine", "kokoro")

    assert (report["plan"]["backend"], report.status("nvidia.wsl")) == ("cuda", status)
    assert report.rules("fail") <= {"nvidia.wsl"}
    assert "count: all" in host.run("generate", "--engine", "kokoro", "--print", "compose").stdout
