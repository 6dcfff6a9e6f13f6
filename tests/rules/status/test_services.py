"""status on constructed hosts, with a systemctl that answers from files."""

import os
import time

import pytest

from hosts import GiB
from rules.docker.test_commands import inspected

UNITS = "/etc/containers/systemd"
RUNNING = {"LoadState": "loaded", "ActiveState": "active", "SubState": "running",
           "Result": "success", "NRestarts": 0, "NeedDaemonReload": "no",
           "ControlGroup": "/system.slice/speaker.service"}


def set_state(host, age=3600, **properties):
    since = time.strftime("%a %F %T UTC", time.gmtime(time.time() - age))
    host.write("/.mock/show", "".join(f"{name}={value}\n" for name, value in {
        "Id": "speaker.service", **RUNNING, "ActiveEnterTimestamp": since, **properties}.items()))


@pytest.fixture
def deployed(host):
    """A rootful Kokoro on one of two NVIDIA cards."""
    host.gpu, host.other = host.nvidia(), host.nvidia("0000:02:00.0")
    host.podman()
    host.cdi(host.gpu, host.other)
    host.install()
    host.script("/usr/bin/systemctl", "cat /.mock/show")
    host.write(f"{UNITS}/speaker.container", host.run(
        "generate", "--engine", "kokoro", "--device", host.gpu.id, "--unit", "speaker", "--print",
        "quadlet").stdout)
    host.write(f"{UNITS}/db.container", "[Container]\nImage=postgres\n")
    host.engine = host.process("python", unit="speaker.service", container=True)
    return host


def status(host, age=3600, **properties):
    """Run status, omitting the unit.drift finding that the file is newer than the service's start.

    That finding appears only because the test has just written the unit.
    """
    set_state(host, age, **properties)
    report = host.report("status")
    report["findings"] = [f for f in report["findings"] if f["rule"] != "unit.drift"
                          or not f["file"]]
    return report


def test_a_healthy_host_is_quiet(deployed):
    deployed.gpu.tenant(deployed.engine, vram=3 * GiB)
    set_state(deployed, age=-5)
    (row,) = deployed.report("status")["services"]
    result = deployed.run("status")

    assert (row["name"], row["state"], row["device"], row["on_device"], row["device_bytes"]) == (
        "speaker", "running", deployed.gpu.id, True, 3 * GiB)
    assert result.returncode == 0 and "RTX 3090" in result.stdout
    assert "Speech was not tested" in result.stdout and len(result.stdout.splitlines()) <= 11


def test_on_the_cpu_or_on_another_card(deployed):
    assert status(deployed, age=10).status("unit.residency") == "unknown"
    assert "runs on the CPU" in status(deployed).rule("unit.residency")["message"]
    assert 'trouble="off-device"' in deployed.run("status", "--format", "prometheus").stdout

    deployed.other.tenant(deployed.engine, vram=GiB)
    finding = status(deployed).rule("unit.residency")
    assert finding["status"] == "fail" and deployed.other.id in finding["message"]


@pytest.mark.parametrize("properties, state, said", [
    ({"ActiveState": "failed", "Result": "oom-kill"}, "failed", "ran out of memory"),
    ({"ActiveState": "activating", "SubState": "auto-restart", "ExecMainCode": 3,
      "ExecMainStatus": 4}, "restarting", "newer CPU"),
    ({"ActiveState": "inactive"}, "stopped", "is stopped")])
def test_how_it_ended(deployed, properties, state, said):
    report = status(deployed, **properties)
    finding = report.rule("unit.state")

    assert (report["services"][0]["state"], report.returncode) == (state, 1)
    assert said in finding["message"] and "sudo systemctl restart speaker.service" in str(finding)


def test_the_driver_or_the_card_has_changed_under_it(deployed):
    deployed.gpu.tenant(deployed.engine, vram=GiB)
    deployed.engine.write("maps", "7f00-7f01 r-xp 0 0:1 9 /usr/lib/libcuda.so.580.178.04\n")
    assert status(deployed).status("unit.drift") is None

    deployed.engine.write("maps", "7f00-7f01 r-xp 0 0:1 9 /usr/lib/libcuda.so.575.1.2 (deleted)\n")
    os.symlink("/dev/nvidia7 (deleted)", deployed.path(f"/proc/{deployed.engine.pid}/fd/99"))
    card, driver = status(deployed).all("unit.drift")
    assert "/dev/nvidia7" in card["message"] and "575.1.2" in driver["message"]


def test_a_manager_that_cannot_be_asked_is_unknown(deployed):
    deployed.script("/usr/bin/systemctl", "echo no bus >&2; exit 1")
    report = deployed.report("status")
    assert report.status("unit.state") == "unknown" and "no bus" in str(report["unchecked"])


def test_names(deployed):
    set_state(deployed)
    assert len(deployed.report("status", "speaker.service")["services"]) == 1
    assert "did you mean speaker?" in deployed.run("status", "spaeker").stderr


def test_an_empty_host(host):
    result = host.run("status")
    assert result.returncode == 0 and "No service on this host" in result.stdout


def test_a_stopped_daemon_is_not_an_empty_host(host):
    host.docker(running=False)
    said = host.run("status").stdout

    assert "No service on this host" not in said and "Docker daemon is not running" in said


@pytest.mark.parametrize("state, said", [
    ({"Status": "paused"}, "is paused"), ({"Health": {"Status": "unhealthy"}}, "health check"),
    ({"Health": {"Status": "healthy"}}, None)])
def test_a_container_that_is_paused_or_unhealthy(host, state, said):
    container = inspected(pid=4000)
    container["State"].update(state)
    host.docker(containers=[container])
    host.write("/.mock/docker/ps", "tts\n")
    finding = host.report("status").rule("unit.state")

    assert finding["status"] == ("fail" if said else "pass")
    assert (said or "runs") in finding["message"]


@pytest.mark.parametrize("name, listed", [("tts-server", True), ("audiocpp_server", True),
                                          ("blender", False)])
def test_an_engine_that_was_started_by_hand_is_listed(host, name, listed):
    gpu = host.amdgpu()
    host.process(name, pid=4242).open(gpu, gtt=3 * GiB)

    assert [service["name"] for service in host.report("status")["services"]] == (
        [f"{name} (pid 4242)"] if listed else [])
