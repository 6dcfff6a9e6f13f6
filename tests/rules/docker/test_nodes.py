"""Tests device nodes, ports and mounts under Docker, and device nodes in LXC.

All hosts are constructed.
"""

import json

import pytest

from hosts import written
from hosts.devices import Node
from hosts.written import add_link

from .compose import audit, troubles

NODE = "/dev/dri/renderD129"
COPY = 'devices: ["/dev/gpu_tts.d:/dev/dri"]'


def add_copy(host, node=NODE):
    add_link(host.gpu)
    Node(host, f"/dev/gpu_tts.d/{node.rpartition('/')[2]}", 226, int(node[-3:]))


def test_a_link_keeps_its_name_and_a_directory_with_a_copy_does_not(radeon):
    add_link(radeon.gpu)
    report = audit(radeon, "devices: [/dev/gpu_tts]")
    way = report.rule("unit.rename")["fix"]

    assert written.troubles(report) == {"unit.rename": ("fail", 4)}
    assert way["line"] == 'devices: ["/dev/tts_gpu.d:/dev/dri"]' and "cp -a" in way["commands"][0]
    written.save(radeon, "99-a.rules", way["commands"][0].split("'")[1] + "\n")
    assert troubles(radeon, way["line"]) == {}


@pytest.mark.parametrize("device, expected", [
    (NODE, {"unit.numbered": ("warn", 4)}),
    ("/dev/dri", {"unit.numbered": ("warn", 4)}),
    (f"/dev/gpu_tts:{NODE}", {"unit.rename": ("warn", 4)}),
    ("/dev/gpu_tts.d", {"unit.rename": ("fail", 4)}),
    ("/dev/gpu_tts.d:/dev/dri", {}), ("/dev/gpu_tts.d:/dev/dri/", {})])
def test_each_way_to_name_a_node(radeon, device, expected):
    add_copy(radeon)
    assert troubles(radeon, f'devices: ["{device}"]') == expected


def test_rocm_may_have_the_whole_directory_while_there_is_one_radeon(radeon):
    assert troubles(radeon, "devices: [/dev/dri, /dev/kfd]") == {}
    radeon.amdgpu_discrete()
    assert troubles(radeon, "devices: [/dev/dri, /dev/kfd]") == {"unit.numbered": ("warn", 4)}


def test_a_stale_copy_stops_the_gate(radeon):
    gate = ["--gate", "--device", radeon.gpu.id, "--passes", "/dev/gpu_tts.d",
            "--runtime", "docker"]
    add_copy(radeon, "/dev/dri/renderD128")
    assert radeon.check(*gate).status("device.passed") == "fail"
    radeon.remove("/dev/gpu_tts.d/renderD128")
    assert troubles(radeon, COPY) == {"unit.path": ("fail", 4)}
    add_copy(radeon)
    assert radeon.check(*gate).status("device.passed") == "pass"


def test_a_fix_keeps_the_other_items_of_its_key(radeon):
    add_copy(radeon)
    written.save(radeon, ".env", "SOUND=29\n")
    report = audit(radeon, COPY, 'user: "1000"', 'group_add: ["${SOUND}", 7]')

    assert report.rule("access.node")["fix"]["line"] == (
        f'group_add: ["${{SOUND}}", "7", "{radeon.gid("render")}"]')


def test_the_user_may_come_from_the_dockerfile(radeon):
    add_copy(radeon)
    written.save(radeon, "Dockerfile", "FROM debian:13 AS base\nUSER app\nFROM base\n")
    assert troubles(radeon, COPY, "build: .")["access.node"] == ("fail", 4)
    assert "access.node" not in troubles(radeon, COPY, "build: .", "user: root")


def test_a_restart_policy_does_not_wait_for_the_device(radeon):
    add_copy(radeon)
    assert troubles(radeon, COPY, "restart: unless-stopped") == {"unit.wait": ("warn", 5)}
    radeon.write("/etc/systemd/system/docker.service.d/gpu.conf", "[Unit]\nAfter=dev-gpu.device\n")
    assert troubles(radeon, COPY, "restart: unless-stopped") == {}


def test_a_published_port_bypasses_ufw(radeon):
    add_copy(radeon)
    lines = [COPY, 'ports: ["18880:8880"]']
    assert troubles(radeon, *lines) == {}
    radeon.write("/etc/ufw/ufw.conf", "# comment\nENABLED=yes\n")
    finding = audit(radeon, *lines).rule("docker.firewall")

    assert (finding["status"], finding["line"]) == ("warn", 5)
    assert troubles(radeon, COPY, finding["fix"]["line"]) == {}
    assert radeon.check("--listen", "0.0.0.0").status("docker.firewall") == "warn"
    radeon.write("/etc/docker/daemon.json", json.dumps({"ip": "127.0.0.1"}))
    assert troubles(radeon, *lines) == {}


@pytest.mark.parametrize("volume, expected", [
    ("./data:/data", {}), ("./voice.onnx:/v.onnx", {"unit.mounts": ("fail", 5)}),
    ("./models:/models:ro", {"unit.mounts": ("warn", 5)}),
    ("{type: bind, source: ./data, target: /data}", {"unit.mounts": ("fail", 5)})])
def test_a_missing_source_becomes_an_empty_directory(radeon, volume, expected):
    add_copy(radeon)
    assert troubles(radeon, COPY, f"volumes: [{volume}]") == expected


def test_rootless_docker_gets_an_acl_and_remapped_docker_the_hosts_ids(radeon):
    def generated(part):
        return radeon.run("generate", "--device", "amdgpu", "--print", part, user="tts").stdout

    radeon.docker(mode="userns-remap")
    assert 'userns_mode: "host"' in generated("compose")
    radeon.docker(mode="rootless")
    radeon.path("/run/docker.sock").unlink()
    assert "setfacl" in generated("udev") and "DOCKER_HOST" in generated("service")
    assert "group_add" not in generated("compose")


@pytest.fixture
def proxmox(radeon):
    radeon.write("/run/systemd/container", "lxc\n")
    radeon.write("/etc/hosts", "# --- BEGIN PVE ---\n")
    return radeon


def test_in_lxc_the_node_is_passed_by_its_own_name_with_no_rule(proxmox):
    done = proxmox.run("generate", "--engine", "generic", "--device", "amdgpu", "--output-dir", "o")

    assert done.stderr == "" and f'"{NODE}"' in (proxmox.directory / "o/compose.yaml").read_text()
    assert not (proxmox.directory / "o/99-tts-engine.rules").exists()
    assert written.troubles(proxmox.report("audit", "o")) == {}


@pytest.mark.parametrize("rule", ["device.node", "access.node"])
def test_in_lxc_a_missing_or_unmapped_node_is_mended_on_the_host(proxmox, rule):
    census = proxmox.census()
    node = next(n for n in census.device(proxmox.gpu)["nodes"] if n["path"] == NODE)
    node.update({"present": False} if rule == "device.node" else {"uid": 65534, "gid": 65534})
    written.save(proxmox, "census.json", json.dumps(census))
    finding = proxmox.check("--census", "census.json", "--device", "amdgpu").rule(rule)

    assert finding["status"] == "fail"
    assert finding["fix"]["commands"] == [f"pct set ID -dev0 {NODE},gid={proxmox.gid('render')}"]
    if rule == "device.node":
        assert proxmox.check("--census", "census.json")["plan"]["device"] != proxmox.gpu.id
