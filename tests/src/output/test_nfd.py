"""Tests the Node Feature Discovery feature file, and its labels against a real kube-apiserver."""

import contextlib
import json
import re
import ssl
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest

import rigs
from hosts import EXAMPLE, SOURCE, GiB, machines, run

from .test_scrape import eventually, free_address

PREFIX = "tts-preflight.feature.node.kubernetes.io/"


def labels_in(result):
    assert result.returncode == 0, result.stderr
    return dict(line.split("=") for line in result.stdout.splitlines() if not line.startswith("#"))


def labels(host):
    return labels_in(host.run("census", "--format", "nfd", "--wake"))


def test_the_reference_host():
    result = run("census", "--format", "nfd", "--census", EXAMPLE)

    assert result.stdout.splitlines()[1] == "# +expiry-time=2026-09-21T15:13:20Z"
    assert {name.removeprefix(PREFIX): value
            for name, value in labels_in(result).items()}.items() >= {
        "gpu.count": "2", "gpu.vendor": "nvidia", "gpu.memory-gib": "24", "gpu.cuda": "true",
        "gpu.integrated": "false", "amd-gpu.arch": "gfx1151", "amd-gpu.integrated": "true",
        "amd-gpu.hip": "true", "npu.xdna": "true"}.items()


def test_labels_do_not_move_with_the_load(reference):
    before = labels(reference)
    reference.memory(total=121 * GiB, available=2 * GiB)
    reference.igpu.write("mem_info_gtt_used", 90 * GiB)
    reference.dgpu.sleep()

    assert labels(reference) == before


def test_a_partial_look_leaves_the_file_as_it_is(host):
    gpu = host.amdgpu_discrete()
    (host.directory / "features").write_text("earlier")
    gpu.sleep()
    asleep = host.run("census", "--format", "nfd", "--output", "features")
    gpu.vulkan(fault="crash")
    crashed = host.run("census", "--format", "nfd", "--output", "features", "--wake")

    assert (asleep.returncode, crashed.returncode) == (1, 1)
    assert "--wake" in asleep.stderr and "vulkan" in crashed.stderr
    assert (host.directory / "features").read_text() == "earlier"


@pytest.fixture
def api(tmp_path):
    """Sends a request to an API server on loopback."""
    programs, key, tokens = rigs.path("kubernetes") / "bin", tmp_path / "key", tmp_path / "tokens"
    store, peers, address = (f"http://{free_address()}", f"http://{free_address()}", free_address())
    subprocess.run(["openssl", "genrsa", "-out", key], check=True, capture_output=True)
    tokens.write_text("test,admin,1,system:masters\n")

    def request(path, body=None):
        trust = ssl.create_default_context(cafile=tmp_path / "apiserver.crt")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=trust))
        headers = {"Authorization": "Bearer test", "Content-Type": "application/json"}
        with opener.open(urllib.request.Request(f"https://{address}/api/v1/{path}",
                                                body
                                                and json.dumps(body).encode(), headers)) as reply:
            return json.load(reply)

    with contextlib.ExitStack() as running:
        for argv in (
                [programs / "etcd", f"--data-dir={tmp_path}/etcd", f"--listen-client-urls={store}",
                 f"--advertise-client-urls={store}", f"--listen-peer-urls={peers}"],
                [programs / "kube-apiserver", f"--etcd-servers={store}", f"--cert-dir={tmp_path}",
                 "--bind-address=127.0.0.1", f"--secure-port={address.partition(':')[2]}",
                 "--advertise-address=192.0.2.2", f"--token-auth-file={tokens}",
                 f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
                 "--service-account-issuer=test"]):
            running.callback(running.enter_context(subprocess.Popen(argv, env={})).kill)
        eventually(lambda: request("nodes"), 600)
        yield request


def documented_selector():
    """Return the label selector that is equivalent to the manual's matchExpressions."""
    rows = re.findall(r"- \{key: (\S+), operator: (\w+), values: \[\"(\w+)\"\]\}",
                      (SOURCE / "docs/fleets.md").read_text())
    assert len(rows) == 2
    return ",".join(key + {"In": "=", "Gt": ">"}[operator] + value for key, operator, value in rows)


def test_a_real_api_server_takes_the_labels_and_the_selector_finds_the_node(tmp_path, api):
    def add_node(name, node_labels):
        return api("nodes", {"metadata": {"name": name, "labels": node_labels}})["metadata"]

    small = machines.Host(tmp_path / "small")
    small.nvidia(vram=(6 * GiB, 0))
    hosts = {machine.__name__: machine(tmp_path / machine.__name__) for machine in (
        machines.strix_halo, machines.arm_board, machines.odd_names)}
    for name, host in {**hosts, "small": small}.items():
        assert add_node(name.replace("_", "-"), labels(host))["labels"] == labels(host)
    with pytest.raises(urllib.error.HTTPError, match="422"):
        add_node("illegal", {f"{PREFIX}gpu.id": "0000:01:00.0"})

    found = api("nodes?" + urllib.parse.urlencode({"labelSelector": documented_selector()}))[
        "items"]
    assert [node["metadata"]["name"] for node in found] == ["odd-names", "strix-halo"]
