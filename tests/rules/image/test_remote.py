"""--remote, with the real skopeo and buildx against real registry servers on loopback.

The program runs in the servers' network namespace, which has no route out.
"""

import base64
import json
import re
import shutil

import pytest

from hosts import GiB, Host, written
from rigs.registry import CLOSED, LOGIN, OPEN, PRIVATE, SILENT, Registries

pytestmark = pytest.mark.xdist_group("registry")

CUDA = ["CUDA_VERSION=12.8.1", "NVIDIA_REQUIRE_CUDA=cuda>=12.8 brand=tesla,driver>=535,driver<536"]
TOOLS = pytest.mark.parametrize("tool", ["skopeo", "buildx"])


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Registries(tmp_path_factory.mktemp("registry")) as servers:
        servers.start()
        arm = servers.push("voice", "arm", "arm64", User="wrong")
        servers.own = servers.push("voice", None, size=5000, User="1234", Env=CUDA)
        attestation = {**arm, "platform": {"os": "unknown", "architecture": "unknown"}}
        servers.push_index("voice", "both", arm, servers.own, attestation)
        servers.push_index("voice", "arm-index", arm, attestation)
        servers.push("voice", "plain")
        free = shutil.disk_usage(tmp_path_factory.getbasetemp()).free
        servers.push("voice", "tight", size=free // 2)
        servers.push("voice", "huge", size=free + 1024 * GiB)
        yield servers


class Site(Host):
    """A Docker host with one NVIDIA card, whose programs run in the registries' network namespace.
    """

    def __init__(self, directory, registry, tool):
        super().__init__(directory)
        self.registry, self.gpu = registry, self.nvidia()
        self.install()
        self.docker(CgroupDriver="cgroupfs")
        self.nvidia_toolkit()
        self.bind(registry.rig)
        self.trust("root")
        if tool == "skopeo":
            self.link("/usr/bin/skopeo", registry.rig / "bin/skopeo")
        if tool == "buildx":
            self.link("/usr/libexec/docker/cli-plugins/docker-buildx",
                      registry.rig / "bin/docker-buildx")
        # Pass buildx commands to the real Docker client, which runs the plugin or reports it
        # missing.
        for library in ("libresolv.so.2", "libpthread.so.0"):
            self.library(library)
        self.script("/usr/bin/docker",
                    f'[ "$1" != buildx ] || exec {registry.rig}/bin/docker "$@"\n'
                    'cat "/.mock/docker/$1"')
        self.images(present=(f"{OPEN}/voice:present", {}))

    def trust(self, user):
        self.write(f"{self.accounts[user].home}/.config/containers/registries.conf", "".join(
            f'[[registry]]\nlocation = "{address}"\ninsecure = true\n'
            for address in (OPEN, PRIVATE, SILENT, CLOSED)))

    def log_in(self, user, login):
        self.write(f"{self.accounts[user].home}/.docker/config.json", json.dumps(
            {"auths": {PRIVATE: {"auth": base64.b64encode(login.encode()).decode()}}}))

    def run(self, *args, **options):
        return self.registry.inside(super().run, *args, **options)

    def audit(self, image, *lines, args=("--remote",)):
        compose = "\n    ".join(["services:\n  tts:", f"image: {image}", "gpus: all", *lines])
        return written.audit(self, compose + "\n", *args, name="compose.yaml", user="root")


@pytest.fixture
def site(tmp_path, registry):
    return lambda tool="skopeo": Site(tmp_path, registry, tool)


@TOOLS
def test_an_image_is_described_and_no_layer_is_downloaded(site, registry, tool):
    host, before = site(tool), len(registry.requests())
    report = host.audit(f"{OPEN}/voice:both")

    assert [report.status(f"registry.{rule}") for rule in ("image", "space", "user", "driver")
            ] == ["pass"] * 4
    assert report.rule("registry.image")["evidence"]["architectures"] == ["arm64", "amd64"]
    assert report.rule("registry.space")["evidence"]["download_bytes"] == 5000
    assert report.rule("registry.user")["evidence"]["user"] == "1234"
    assert report.answers()["starts"] == "open" and report.returncode == 0
    assert len({line.split()[6] for line in registry.requests()[before:] if "/blobs/" in line}) == 1
    assert not host.path("/root/.docker").exists() and not list(host.path("/tmp").glob("tts-pre*"))


@TOOLS
@pytest.mark.parametrize("name, status, said", [
    ("voice:plain", "pass", "for amd64"), ("voice:typo", "fail", "has no image"),
    ("voice:arm", "fail", "for arm64, and not for amd64"),
    ("voice:arm-index", "fail", "for arm64, and not for amd64"),
    ("voice:any@DIGEST", "pass", "for amd64")])
def test_the_tag_and_the_processor(site, registry, tool, name, status, said):
    report = site(tool).audit(f"{OPEN}/{name}".replace("DIGEST", registry.own["digest"]))
    finding = report.rule("registry.image")

    assert (finding["status"], finding["line"]) == (status, 3) and said in finding["message"]
    assert report.returncode == (status == "fail")


def test_the_platform_that_the_file_asks_for_is_looked_up(site):
    report = site().audit(f"{OPEN}/voice:both", "platform: linux/arm64")
    assert report.rule("registry.user")["evidence"]["user"] == "wrong"


@pytest.mark.parametrize("tag, status", [("tight", "warn"), ("huge", "fail")])
def test_the_size_against_the_disk(site, tag, status):
    finding = site().audit(f"{OPEN}/voice:{tag}").rule("registry.space")
    assert finding["status"] == status and "/var/lib/docker has" in finding["message"]


def test_containerds_image_store_is_another_directory(site):
    host = site()
    host.mkdir("/var/lib/containerd")
    host.write("/.mock/docker/info", json.dumps({
        **json.loads(host.read("/.mock/docker/info")),
        "DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]],
        "Containerd": {"Address": "/run/containerd/containerd.sock"}}))
    finding = host.audit(f"{OPEN}/voice:plain").rule("registry.space")

    assert "/var/lib/containerd has" in finding["message"]


def test_the_driver_that_the_image_needs(site):
    host = site()
    host.nvml(cuda=12040)
    report = host.audit(f"{OPEN}/voice:both")

    assert "requires CUDA 12.8 and the driver has 12.4" in report.rule("registry.driver")["message"]
    assert report.answers()["code"] == "no"
    assert host.audit(f"{OPEN}/voice:both", args=()).answers()["code"] == "open"


def test_the_images_user_has_to_open_the_device(site):
    host = site()
    node = host.amdgpu().render
    node.set(mode=0o660, group="render")

    def failures(tag):
        return written.audit(host, f"services:\n  tts:\n    image: {OPEN}/voice:{tag}\n"
                             f"    devices: [{node.path}]\n", "--remote", name="compose.yaml",
                             user="root").rules("fail")

    assert failures("plain") == set()
    assert [rule.partition(".")[0] for rule in failures("both")] == ["access"]


@TOOLS
def test_a_login_is_used_and_its_denial_leaves_the_question_open(site, tool):
    host = site(tool)
    host.log_in("root", "reader:wrong")
    report = host.audit(f"{PRIVATE}/voice:plain")
    finding = report.rule("registry.image")

    assert (finding["status"], report.answers()["starts"], report.returncode) == (
        "unknown", "open", 0)
    assert finding["fix"]["commands"][0].endswith(f"docker login {PRIVATE}")
    host.log_in("root", LOGIN)
    assert host.audit(f"{PRIVATE}/voice:plain").status("registry.image") == "pass"


@pytest.mark.parametrize("tool, address, timeout, said", [
    (None, OPEN, 60, "neither skopeo nor"), ("skopeo", SILENT, 2, "no answer in 2 s"),
    ("skopeo", CLOSED, 60, "connection refused"), ("buildx", CLOSED, 60, "connection refused")])
def test_no_answer_leaves_the_question_open(site, tool, address, timeout, said):
    report = site(tool).audit(f"{address}/voice:plain", args=["--remote", "--timeout", timeout])

    assert report.status("registry.image") == "unknown" and report.returncode == 0
    assert said in report.rule("registry.image")["message"]


@pytest.mark.parametrize("image, lines, args", [
    (f"{OPEN}/voice:plain", [], []), (f"{OPEN}/voice:present", [], ["--remote"]),
    ("localhost/voice", [], ["--remote"]), (f"{OPEN}/voice:typo", ["build: ."], ["--remote"]),
    (f"{OPEN}/voice:typo", [f"\n  builder: {{image: '{OPEN}/voice:typo', build: .}}"],
     ["--remote"])])
def test_no_registry_is_asked_without_the_option_or_a_pull(site, image, lines, args):
    host = site()
    host.script("/usr/bin/skopeo", "exit 1")
    written.save(host, "Dockerfile", "FROM scratch\n")

    assert host.audit(image, *lines, args=args).status("registry.image") == (
        "skip" if args else None)
    assert host.log("skopeo") + host.log("docker buildx") == []


def test_check_asks_with_the_logins_of_the_account_that_will_pull(site):
    host = site()
    host.podman()
    host.cdi(host.gpu)
    host.user("tts")
    host.mkdir(f"/run/user/{host.uid('tts')}")
    host.trust("tts")
    host.log_in("tts", LOGIN)
    host.write(f"{host.accounts['tts'].home}/.config/containers/storage.conf",
               '[storage]\ngraphroot = "$HOME/images"\n')

    def check(image):
        return host.check("--remote", "--runtime", "podman", "--user", "tts", "--engine", "kokoro",
                          "--image", image)

    assert "/tts/images has" in check(f"{PRIVATE}/voice:both").rule("registry.space")["message"]
    assert check(f"{PRIVATE}/voice:typo").status("registry.image") == "fail"
    assert "has no registry" in check("me/voice").rule("registry.image")["message"]


@pytest.mark.parametrize("other", [["--gate"], ["--census", "a.json"]])
def test_it_is_not_for_the_gate_or_another_host(host, other):
    result = host.run("check", "--remote", *other)
    refusal = re.search(r"--(\w+) and (\S+) cannot be used together", result.stderr)

    assert result.returncode == 2 and refusal.groups() == ("remote", other[0])
