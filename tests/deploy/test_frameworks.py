"""--probe-image and --python on real packages, under real Podman and Docker.

The GPU is constructed: it is WSL2's, which needs only a node and a library file to be planned for.
"""

import json

import pytest

import rigs
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

from .proof import assert_speaks, prove
from .test_piper import VOICE

pytestmark = pytest.mark.xdist_group("frameworks")

SETUP = """
mkdir -p /etc/docker; echo '{"features": {"cdi": true}}' >/etc/docker/daemon.json
systemctl enable --now docker
docker import /srv/base.tar localhost/base; podman import --quiet /srv/base.tar localhost/base
mkdir -p /srv/empty /srv/both /usr/lib/wsl/lib /etc/cdi
cp -a /srv/shared/packages/gpu/. /srv/both; cp -a /srv/shared/packages/cpu/. /srv/both
touch /usr/lib/wsl/lib/libcuda.so.1; mknod -m 666 /dev/dxg c 1 3
echo '{"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [{"name": "all",
    "containerEdits": {"deviceNodes": [{"path": "/dev/dxg"}]}}]}' >/etc/cdi/nvidia.json
"""
# The packages are mounted: copying gigabytes into two image stores would test nothing more.
PLACES = {"torch": "--volume /srv/shared:/opt/conda", "none": ""}
PLACES.update({name: f"--volume {path}:/packages --env PYTHONPATH=/packages" for name, path in {
    "cpu": "/srv/shared/packages/cpu", "gpu": "/srv/shared/packages/gpu",
    "both": "/srv/both"}.items()})
RUNTIMES = ("podman", "docker")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with NamespaceMachine(tmp_path_factory.mktemp("rig"), rigs.path("frameworks")) as machine:
        install_program(machine)
        machine.put(rigs.path("piper") / "base.tar", "/srv/base.tar")
        machine.run(SETUP)
        yield machine


def findings(machine, options, rule="image.framework"):
    said = machine.run(f"tts-preflight --json --rootful --timeout 500 {options}", check=False)
    assert said.stdout, said.stderr
    return [f for f in json.loads(said.stdout)["findings"] if f["rule"] == rule]


def probe(machine, runtime, packages, options):
    found = findings(machine, f"--probe-image --runtime {runtime} --image localhost/base"
                              f" {PLACES[packages]} {options}")
    assert machine.run(f"{runtime} ps -aq").stdout == ""
    assert len(found) == 1, found
    return found[0]


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("packages, name, flavor", [
    ("torch", "torch", "cpu"), ("cpu", "onnxruntime", "cpu"), ("gpu", "onnxruntime-gpu", "cu12"),
    ("both", "onnxruntime", "cpu")])
def test_each_is_read_and_runs_on_the_cpu(machine, runtime, packages, name, flavor):
    finding = probe(machine, runtime, packages, "--engine generic --backend cpu")
    evidence = finding["evidence"]

    assert (finding["status"], evidence["source"]) == ("pass", "image")
    assert (evidence["package"], evidence["flavor"]) == (name, flavor)
    if packages == "gpu":
        assert " ".join(evidence["python"]["onnx"]["targets"]) == (
            "sm_60 sm_70 sm_75 sm_80 sm_86 sm_90a compute_90")
    if packages == "both":
        assert evidence["python"]["onnx"]["packages"] == ["onnxruntime", "onnxruntime-gpu"]


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("packages, said", [
    ("torch", "is a CPU-only build"), ("cpu", "is a CPU-only build"),
    ("gpu", "needs libcublasLt.so.12"), ("both", "overwrite each other")])
def test_none_can_use_a_gpu(machine, runtime, packages, said):
    finding = probe(machine, runtime, packages, "--engine generic --backend cuda")
    assert finding["status"] == "fail" and said in finding["message"] and finding["fix"]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_no_python_is_one_finding_and_nothing_is_pulled(machine, runtime):
    finding = probe(machine, runtime, "none", "--engine orpheus --backend cpu")
    assert finding["status"] == "unknown" and "no Python with torch" in finding["message"]

    (absent,) = findings(machine, f"--probe-image --runtime {runtime} --engine kokoro",
                         "image.probe")
    assert absent["status"] == "fail" and absent["evidence"]["cause"] == "no-image"


def test_a_venv_with_the_cpu_wheel_for_an_engine_that_is_told_to_use_cuda(machine):
    options = ("--python /srv/shared --env PYTHONPATH=/srv/shared/packages/cpu --engine piper"
               " --backend")
    (finding,) = findings(machine, f"{options} cuda")

    assert finding["status"] == "fail" and finding["evidence"]["source"] == "venv"
    assert [f["status"] for f in findings(machine, f"{options} cpu")] == ["pass"]


@pytest.mark.parametrize("code, status, said", [
    ("import os; os.abort()", "fail", "it crashed (Aborted)"),
    ("import time; time.sleep(9999)", "unknown", "was not seen to run")])
def test_a_framework_that_crashes_or_hangs(machine, code, status, said):
    machine.run(f"""mkdir -p /srv/odd/torch; cd /srv/odd/torch
        echo '{code}' >__init__.py; echo '__version__ = "2.8.0"' >version.py""")
    (finding,) = findings(machine, "--python /srv/shared --env PYTHONPATH=/srv/odd --backend cpu"
                                   f" --timeout {20 if status == 'unknown' else 500}")
    assert finding["status"] == status and said in finding["message"]


def test_pipers_own_http_server_is_proven(machine):
    for file in (rigs.path("voices") / "voices").glob(f"{VOICE}*"):
        machine.put(file, f"/srv/{file.name}")
    assert_speaks(machine, f"""
        tts-preflight generate --rootful --runtime none --engine piper-http --model /srv/{VOICE} \\
            --entrypoint /srv/shared/bin/python3 --output-dir p \\
            --env PYTHONPATH=/srv/shared/packages/piper
        p/install.sh --start""")
    proof = prove(machine)
    machine.run("p/install.sh --undo")

    assert proof["plan"]["engine"] == "piper-http"


def test_the_engines_modules_and_native_extensions_are_imported(machine):
    options = "--python /srv/shared --engine piper-http --backend cpu --env PYTHONPATH="
    machine.run("""cp -a /srv/shared/packages/piper /srv/damaged
        truncate -s 40 /srv/damaged/piper/espeakbridge*.so""")
    (whole,) = findings(machine, f"{options}/srv/shared/packages/piper", "image.imports")
    (damaged,) = findings(machine, f"{options}/srv/damaged", "image.imports")

    assert whole["status"] == "pass" and "piper.espeakbridge" in whole["message"]
    assert damaged["status"] == "fail" and "is damaged" in damaged["message"]
