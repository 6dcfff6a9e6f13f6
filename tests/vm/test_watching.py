"""verify and the hardened timer, watching a rootless engine on a GPU. The tests run in order."""

import re

import pytest

from hosts import SOURCE
from rigs.standin import GPU, OTHER_GPU, deploy, start, verify

pytestmark = pytest.mark.xdist_group("guest")

UNIT = "tts-preflight-metrics"
DIRECTORY = "/var/lib/prometheus/node-exporter"


def metrics_once(guest, line):
    file = f"{DIRECTORY}/tts-preflight.prom"
    return guest.wait_for(f"grep -q '{line}' {file}; cat {file}", "other").stdout


@pytest.fixture(scope="module", autouse=True)
def installed(guest):
    for name in (f"{UNIT}.service", f"{UNIT}.timer"):
        guest.put(SOURCE / "contrib" / name, f"/etc/systemd/system/{name}")
    guest.run(f"mkdir -p {DIRECTORY}")
    deploy(guest, "speaker", 8080, "--access", "acl")
    start(guest, "speaker", 8080)
    yield
    guest.run(f"systemctl stop {UNIT}.timer {UNIT}.service")
    guest.run("speaker/install.sh --undo", "tts")


@pytest.fixture(scope="module")
def engine_pid(guest):
    return int(guest.run("podman inspect -f '{{.State.Pid}}' systemd-speaker", "tts").stdout)


@pytest.mark.parametrize("user, options", [("tts", ""), ("root", "--user tts")])
def test_the_containers_process_and_device_are_found(guest, engine_pid, user, options):
    status, findings = verify(guest, f"--passive --window 1 {options}", user)
    residency = findings["verify.residency"]
    (process,) = residency["evidence"]["processes"]

    assert (process["pid"], process["name"], process["unit"]) == (
        engine_pid, "engine", "speaker.service")
    assert process["container"] and residency["device"] == GPU
    # An open device node does not prove use of the GPU, and virtio-gpu has no usage counters.
    assert status == 3 and "no per-process usage counters" in residency["message"]


def test_another_device_is_not_open(guest, engine_pid):
    status, findings = verify(guest, f"--passive --window 1 --device {OTHER_GPU}")

    assert status == 1 and f"at {OTHER_GPU} open" in findings["verify.residency"]["message"]


def test_the_timer_sees_an_engine_on_its_device_and_sees_it_stop(guest):
    guest.run(f"chmod 700 /home/tts; systemctl enable --now {UNIT}.timer")
    labels = f'device="{GPU}",unit="speaker.service",uid="1000"'

    running = metrics_once(guest, "unit_running")
    assert re.search(f"^tts_preflight_unit_on_device{{{labels},.*}} 1$", running, re.MULTILINE)
    assert f"tts_preflight_tenant_processes{{{labels}}} 1\n" in running
    assert "tts_preflight_tenants_complete 1\n" in running
    assert 'probe_success{probe="podman"} 1' in running
    assert not re.search("probe_success.* 0$", running, re.MULTILINE)

    guest.run("systemctl --user stop speaker", "tts")
    stopped = metrics_once(guest, "unit_running.* 0$")
    assert re.search(f"^tts_preflight_unit_on_device{{{labels},.*}} 0$", stopped, re.MULTILINE)
    assert "tts_preflight_tenant_processes" not in stopped


def test_the_sandbox_lets_it_open_a_gpu_but_write_nowhere_else(guest):
    guest.run(f"""
        systemctl stop {UNIT}.timer {UNIT}.service
        mkdir -p /etc/systemd/system/{UNIT}.service.d
        cat >/etc/systemd/system/{UNIT}.service.d/more.conf <<END
[Service]
ExecStart=tts-preflight census --json --output {DIRECTORY}/census.json
ExecStart=sh -c '! touch /home/tts/written && ! touch /etc/written'
END
        systemctl daemon-reload; systemctl start {UNIT}.service""")

    assert '"name": "virtio_gpu"' in guest.run(f"cat {DIRECTORY}/census.json").stdout
