"""Deploys the real Piper with Ansible and monitors it with Prometheus. The tests run in order."""

import json
import os
import re
import subprocess

import pytest

from hosts import SOURCE, Fleet, run
from rigs.machine import NamespaceMachine
from rigs.standin import install_program
from src.output.test_scrape import Monitor, dashboard_queries, eventually

from .test_piper import VOICE
from .test_piper_docker import build_piper

pytestmark = pytest.mark.xdist_group("fleet")

METRICS = "/var/lib/prometheus/node-exporter"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with NamespaceMachine(tmp_path_factory.mktemp("fleet")) as machine:
        install_program(machine)
        build_piper(machine)
        yield machine


def play(machine, directory, playbook, **variables):
    """Returns how many tasks changed something."""
    done = subprocess.run(
        ["ansible-playbook", "--inventory=rig,", f"--extra-vars={json.dumps(variables)}",
         SOURCE / "contrib/ansible" / playbook], stdin=subprocess.DEVNULL, capture_output=True,
        text=True,
        env={"PATH": "/usr/bin", "LANG": "C.UTF-8", "HOME": directory,
             "RIG_INIT": str(machine.init()),
             "ANSIBLE_SSH_EXECUTABLE": SOURCE / "tests/deploy/ssh.sh",
             "ANSIBLE_REMOTE_USER": "root",
             "ANSIBLE_SSH_TRANSFER_METHOD": "piped",
             "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3"})
    assert done.returncode == 0, done.stdout + done.stderr
    return int(re.search(r"changed=(\d+)", done.stdout)[1])


def test_the_playbooks_change_something_only_once(machine, tmp_path):
    saved, censuses = tmp_path / "tts-engine.deployment.json", tmp_path / "censuses"
    censuses.mkdir()
    saved.write_text(machine.run(f"""
        tts-preflight generate --runtime docker --engine piper --model /home/tts/{VOICE} \\
            --output-dir tts >&2
        cat tts/{saved.name}""").stdout)

    def deploy(**variables):
        changed = play(machine, tmp_path, "deploy.yml", deployment=str(saved), max_rtf=1000,
                       **variables)
        return changed, machine.run("systemctl show -P InvocationID tts-engine").stdout

    assert [play(machine, tmp_path, "gather.yml", censuses=str(censuses)) for _ in "12"] == [0, 0]
    (row,) = Fleet(run("fleet", "--json", "--engine", "piper", "--runtime", "docker",
                       censuses))["hosts"]
    assert (row["host"], row["verdict"]) == ("rig", "ready")

    changed, first_run = deploy()
    assert changed == 4 and deploy() == (0, first_run)
    changed, second_run = deploy(options="--env ADDED=1")
    assert changed == 2 and second_run != first_run


def test_stopping_it_fires_the_alert(machine, tmp_path):
    for unit in SOURCE.glob("contrib/tts-preflight-[ms]*"):
        machine.put(unit, f"/etc/systemd/system/{unit.name}")
    machine.put(SOURCE / "contrib/nfd.conf",
                "/etc/systemd/system/tts-preflight-metrics.service.d/nfd.conf")
    features = "/etc/kubernetes/node-feature-discovery/features.d"
    machine.run(f"mkdir -p {METRICS} {features}; systemctl daemon-reload")
    (tmp_path / "rig").mkdir()

    def tick():
        """Run the timer's services, and copy the metrics out, since the machine has no network."""
        machine.run("systemctl start tts-preflight-metrics tts-preflight-status")
        for name in machine.run(f"ls {METRICS}").stdout.split():
            (tmp_path / "new").write_text(machine.run(f"cat {METRICS}/{name}").stdout)
            os.replace(tmp_path / "new", tmp_path / "rig" / name)

    with Monitor(tmp_path) as monitor:
        tick()
        monitor.start([monitor.add_exporter("rig")])
        eventually(lambda: monitor.query("tts_preflight_service_up == 1"))
        assert monitor.query("tts_preflight_service_trouble") == []
        assert "+expiry-time=" in machine.run(f"cat {features}/tts-preflight").stdout

        machine.run("systemctl stop tts-engine")
        tick()
        (alert,) = eventually(lambda: [a for a in monitor.get("alerts")["alerts"]
                                       if a["labels"]["alertname"] == "EngineDown"])
        assert re.fullmatch("tts-engine on rig is down: .*stopped.*",
                            alert["annotations"]["summary"])
        for query in dashboard_queries(of_status=True):
            assert monitor.query(query), query
