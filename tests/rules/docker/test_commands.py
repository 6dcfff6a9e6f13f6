"""Tests audit of `run` command lines, existing containers and plain systemd services.

All hosts are constructed.
"""

import pytest

from hosts import written
from hosts.written import add_link, troubles

NODE = "/dev/dri/renderD129"


def run_line(host, line):
    return host.report("audit", "--command", line, user="tts")


@pytest.mark.parametrize("line", [
    "docker run --gpus all tts", "sudo docker container run -dit --rm --gpus=1 -p 18880:80 tts",
    "$ docker run --name ab \\\r\n  --gpus '\"device=0\"' -v $(pwd):/w -e A tts",
    "cd /srv && docker run --shm-size 1g --gpus 'all,\"capabilities=compute,utility\"' tts | tee"])
def test_a_line_is_read_as_a_shell_and_docker_read_it(nvidia, line):
    report = run_line(nvidia, line)

    assert troubles(report) == {} and report["plan"]["device"] == nvidia.gpu.id
    for words in map(str.split, nvidia.path("/tmp/docker.calls").read_text().splitlines()):
        assert words[0] != "run" or (words[-1] == "--help"
                                     and all(word.startswith("--") for word in words[1:]))


@pytest.mark.parametrize("line, rule, status", [
    ("docker run --gpus device=0,1 tts", "unit.path", "fail"),
    ("docker run tts --gpus all", "unit.syntax", "fail"),
    ("docker run --gpus all", "unit.syntax", "fail"),
    ("docker run $FLAGS tts", "unit.syntax", "unknown"),
    ("docker run --gpus $(touch /tmp/ran) tts", "unit.path", "unknown")])
def test_a_line_with_a_fault(nvidia, line, rule, status):
    assert run_line(nvidia, line).status(rule) == status and not nvidia.path("/tmp/ran").exists()


def test_any_other_line_is_refused(nvidia):
    done = nvidia.run("audit", "--command", "docker ps")
    assert done.returncode == 2 and "docker run" in done.stderr


@pytest.mark.parametrize("runtime, status", [("runc", "fail"), ("crun", "pass")])
def test_keep_groups_needs_crun_in_a_run_line_too(linked, runtime, status):
    linked.podman(runtime=runtime)
    report = run_line(linked, "podman run --device /dev/gpu_tts --group-add keep-groups tts")
    assert report.status("access.runtime") == status


def inspected(pid=0, **settings):
    return {"Id": "ab" * 32, "Name": "/tts", "Path": "serve", "Args": ["--use-cuda"],
            "State": {"Running": bool(pid), "Status": "running", "Pid": pid, "Error": ""},
            "Config": {"Image": "tts", "User": "", "Env": ["KEY=secret"], "Labels": {},
                       "Annotations": None},
            "Mounts": [{"Type": "bind", "Source": "/etc", "Destination": "/e"}],
            "NetworkSettings": {"Ports": {}}, "Created": "2026-01-02T03:04:05.6Z",
            "HostConfig": {"Runtime": "runc", "Privileged": False, "Devices": None,
                           "PortBindings": {}, **settings}}


def request(count):
    return [{"Driver": "", "Count": count, "DeviceIDs": None, "Capabilities": [["gpu"]]}]


@pytest.mark.parametrize("requests, expected", [
    (request(-1), {}), (request(2), {"unit.path": ("fail", None)}),
    (None, {"unit.device": ("fail", None)})])
def test_a_container_is_judged_by_what_docker_says_of_it(nvidia, requests, expected):
    nvidia.docker(containers=[inspected(DeviceRequests=requests)], CgroupDriver="cgroupfs")
    report = nvidia.report("audit", "--container", "tts")

    assert troubles(report) == expected and "secret" not in str(report)
    assert bool(nvidia.report("audit")["files"] if requests else True)


def test_a_container_that_is_not_there_or_cannot_be_asked_about(nvidia):
    for command in ("audit", "verify"):
        done = nvidia.run(command, "--container", "tts")
        assert done.returncode == 2 and "no such container" in done.stderr
    nvidia.docker(running=False)
    assert "not running" in nvidia.run("audit", "--container", "tts").stderr


def test_verify_watches_the_containers_own_process_and_no_other(nvidia):
    def residency(process):
        nvidia.docker(containers=[inspected(process.pid, DeviceRequests=request(-1))])
        return nvidia.report("verify", "--container", "tts", "--passive", "--window", "0.1").rule(
            "verify.residency")

    engine = nvidia.process("serve", unit=f"docker-{'ab' * 32}.scope")
    assert residency(engine)["status"] == "fail"
    assert residency(nvidia.process("other"))["status"] == "unknown"


def test_the_running_container_gives_its_memory_back(nvidia):
    engine = nvidia.process("serve", unit=f"docker-{'ab' * 32}.scope")
    nvidia.gpu.tenant(engine, vram=2 ** 29)
    nvidia.docker(containers=[inspected(engine.pid)])
    rooms = [nvidia.check("--unit", name)["plan"]["headroom_bytes"] for name in ("tts", "other")]
    assert rooms[0] - rooms[1] == 2 ** 29


def plain(host, *lines, start="/opt/tts serve --device Vulkan0"):
    """Audit a systemd service file. The given lines start at line 3."""
    host.script("/opt/tts", "")
    text = "\n".join(["[Service]", f"ExecStart={start}", *lines, ""])
    return written.audit(host, text, "--device", "amdgpu", name="tts.service", user="root")


@pytest.mark.parametrize("lines, expected", [
    (["User=tts"], {}), (["User=nobody2"], {"access.node": ("fail", 4)}),
    (["DynamicUser=yes"], {"access.node": ("fail", 4)}),
    (["User=stranger"], {"access.node": ("unknown", 4)}),
    (["PrivateDevices=yes"], {"unit.path": ("fail", 4)})])
def test_a_plain_service_and_its_fix(radeon, lines, expected):
    add_link(radeon.gpu)
    radeon.user("nobody2")
    lines = [*lines, "DeviceAllow=/dev/gpu_tts rw"]
    report = plain(radeon, *lines)

    assert troubles(report) == expected
    for rule in expected:
        assert troubles(plain(radeon, *lines, report.rule(rule)["fix"]["line"])) == {}


@pytest.mark.parametrize("lines, expected", [
    ([], {"unit.numbered": ("warn", 2)}),
    (["PrivateDevices=true"], {"unit.device": ("fail", 3)}),
    (["DevicePolicy=closed"], {"unit.device": ("fail", 2)}),
    (["DeviceAllow=/dev/dri rw"], {"unit.path": ("fail", 3)}),
    ([f"DeviceAllow={NODE} r"], {"unit.path": ("fail", 3), "unit.numbered": ("warn", 3)}),
    (["DeviceAllow=char-drm rw"], {"unit.numbered": ("warn", 3)})])
def test_the_device_filter_of_a_plain_service(radeon, lines, expected):
    assert {rule: (status, line or 2) for rule, (status, line) in
            troubles(plain(radeon, *lines)).items()} == expected


def test_a_service_may_run_a_container_or_a_missing_program(radeon):
    report = plain(radeon, start=f"/usr/bin/docker run --rm -u 5 \\\n --device {NODE} tts")
    assert report.rule("access.node")["fix"]["line"] == f"--group-add {radeon.gid('render')}"
    assert report.rule("access.node")["line"] == 3
    assert plain(radeon, start="/opt/gone/tts").status("unit.mounts") == "fail"
    assert plain(radeon, start="/usr/bin/docker start -a tts").status("unit.syntax") == "unknown"


def test_a_bare_engine_is_held_to_one_nvidia_gpu_by_its_uuid(nvidia):
    nvidia.nvidia("0000:02:00.0")
    nvidia.script("/opt/tts", "")
    options = ["--runtime", "none", "--engine", "generic", "--device", nvidia.gpu.id]
    assert nvidia.run("generate", *options, "--output-dir", "o").returncode == 2

    done = nvidia.run("generate", *options, "--exec", "/opt/tts serve", "--output-dir", "o")
    unit = (nvidia.directory / "o/tts-engine.service").read_text()
    assert done.returncode == 0 and f"CUDA_VISIBLE_DEVICES={nvidia.gpu.uuid}" in unit
    assert troubles(nvidia.report("audit", "o")) == {}
