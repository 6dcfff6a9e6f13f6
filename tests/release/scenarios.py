"""Usage scenarios for 0.1.0. record.py runs them on that release, test_release.py on this build.

Every host is constructed. Later releases subclass Replay. After a change here, the releases must be
recorded again.
"""

import contextlib
import json
import shlex
import shutil
import time

import models
from hosts import GiB, Host, MiB, machines, reference_host, run
from hosts.devices import Node
from hosts.written import add_link
from rules.verify.engines import device_work
from rules.verify.servers import Llm, Speaker

from .interface import RECORDINGS, Observations

OWN_UNIT = "[Container]\nImage=localhost/qwentts\nAddDevice=/dev/dri/renderD128\n"


def crowded(directory):
    """Return the reference host, extended to fill as many census members as possible."""
    host = machines.strix_halo(directory)
    host.hexagon()
    host.rknpu()
    host.pci("0000:05:00.0", "10de:1b80")
    host.vulkan_driver("amd_icd64.json", fault="crash")
    host.cmdline("ttm.pages_limit=9 amdgpu.gttsize=4096 modprobe.blacklist=nouveau")
    host.selinux(container_use_devices=False)
    host.thermal_zone(99)
    host.load(45, cpu=80)
    host.igpu.render.set(acl=["group:video:rw"], tags=["uaccess"])
    host.cgroup("/user.slice", memory_max=32 * GiB, anon=GiB)
    host.npu.context(host.llm)
    host.dgpu.tenant(host.llm, vram=GiB)
    host.write("/run/npu.lock", "")
    host.llm.open("/run/npu.lock", fdinfo="lock:\t1: FLOCK  ADVISORY  WRITE 9 00:01:1 0 EOF\n")
    return host


def npu_board(directory):
    host = machines.arm_board(directory)
    host.podman()
    host.user("tts", groups=["render"])
    return host


def intel_laptop(directory):
    host = machines.intel_laptop(directory)
    host.podman("4.9.3", runtime="runc")
    host.user("tts", linger=False, subids=0)
    return host


def no_gpu(directory):
    host = Host(directory)
    host.podman()
    host.user("tts")
    return host


# Maps a name to (the host, the options of the census command).
HOSTS = {
    "reference": (reference_host, "--user tts"),
    "rootful": (reference_host, "--rootful"),
    "redacted": (machines.strix_halo, "--user tts --redact"),
    "crowded": (crowded, "--user tts --lock /run/npu.lock --validate --validate-timeout 100"
                         " --force --xrt-prefix /opt/xilinx/xrt"),
    "nvidia": (machines.nvidia_server, "--rootful --wake"),
    "intel": (intel_laptop, "--user tts"),
    "npus": (npu_board, "--user tts"),
    "no-gpu": (no_gpu, "--user tts --skip vulkan"),
    "troubled": (machines.troubled, ""),
}

# Maps a name to (the host, the options of the generate command).
DEPLOYMENTS = {
    "vulkan": ("reference", "--device igpu --need 4GiB"),
    "hip": ("reference", "--device igpu --backend hip --engine kokoro --access acl --unit voice"),
    "cuda": ("nvidia", "--device nvidia --engine zonos2 --reserve 1GiB"),
    "nvidia-vulkan": ("reference", "--device nvidia --backend vulkan --access group"),
    "xdna": ("rootful", "--device npu --engine generic --exec 'serve --port 9000' --port 9000"
                        " --image localhost/own --entrypoint /app/run --env 'A=b c' --env D=e"
                        " --volume /srv/voices:/voices:ro --network host --after llm.service"
                        " --self-path /usr/bin/tts-preflight"),
    "hexagon": ("npus", "--backend hexagon --engine llama"),
    "cpu": ("no-gpu", "--backend cpu --engine inflect --base debian:13"),
}
PARTS = "quadlet devices dropin udev cmake build-packages run-packages containerfile".split()


class Replay:
    """Runs the scenarios in a directory that holds a copy of the stored files."""

    version, hosts, deployments = "0.1.0", HOSTS, DEPLOYMENTS
    # install.sh is long, so the recording keeps it only for these deployments.
    with_script = ("vulkan",)

    def __init__(self, directory):
        self.directory, self.seen = directory, Observations()
        self.work = shutil.copytree(RECORDINGS / self.version, directory / "work")

    def host(self, name):
        return self.hosts[name][0](self.directory / f"host-{len(self.seen.outcomes)}")

    def run(self, *args, **options):
        """Run the program in the directory that holds the copy of the stored files."""
        return run(*args, cwd=self.work, **options)

    def call(self, line, host=None, name=None, **options):
        """Run a command line and record its outcome.

        Without a host, the command runs in the directory that holds the stored files.
        """
        args = shlex.split(line)
        result = (host or self).run(*args, **options)
        self.seen.add(name or line, args, result)
        return result

    def everything(self):
        for scenario in (self.probing, self.saved_censuses, self.profiles, self.generating,
                         self.gates, self.generated_files, self.own_files, self.image,
                         self.verifying, self.usage):
            scenario()
        return self.seen

    def probing(self):
        for name, (_, options) in self.hosts.items():
            self.call(f"census --json --timeout 60 {options}", self.host(name), f"census of {name}")

    def saved_censuses(self):
        for name in self.hosts:
            for line in ("census", "census --format prometheus", "census --redact",
                         "check --json --engine generic", "check --format prometheus"):
                self.call(f"{line} --census censuses/{name}.json")
            self.call(f"diff censuses/reference.json censuses/{name}.json --json")
        talker, codec = (path.name for path in models.qwentts(self.work))
        for options in ("--device igpu --need 4GiB", "--device igpu --need 100GiB",
                        "--device dgpu --backend cuda --strict", "--backend cpu --no-container",
                        "--device npu --engine neutts-ryzenai", "--device 0000:99:00.0",
                        f"--device gfx1151 --model {talker} --model {codec}"):
            self.call(f"--census censuses/reference.json --format json {options}")
        for device in ("0000:c5:00.0", "0000:01:00.0", "0000:c6:00.1", "0000:05:00.0"):
            self.call(f"--census censuses/crowded.json --json --engine generic --device {device}")
        self.call("check --census - --verbose --output report.txt",
                  input=(self.work / "censuses/reference.json").read_text())

    def profiles(self):
        self.call("explain --json")
        self.call("explain memory --json")
        self.call("explain memory.fit")
        for path in sorted(self.work.glob("profiles/*.json")):
            self.call(f"explain {path.stem} --json")
            self.call(f"explain profiles/{path.name} --json")
            plan = f"--census censuses/reference.json --engine profiles/{path.name} --need 1GiB"
            self.call(f"check {plan} --json")
            self.call(f"generate {plan} --backend cpu --print quadlet")

    def generating(self):
        for part in PARTS:
            self.call(f"generate --census censuses/reference.json --device igpu --print {part}")
        self.call("generate --census censuses/no-gpu.json --engine inflect --print config")
        for force in ("", " --force"):
            self.call("generate --census censuses/reference.json --device igpu --need 100GiB"
                      f" --output-dir too-large{force}")
        for name, (host, options) in self.deployments.items():
            # Files that the release wrote do not count as edited, so this needs no --force.
            again = shutil.copytree(self.work / "generated" / name, self.work / "again" / name)
            if not (again / "install.sh").exists():
                shutil.rmtree(again)
            self.call(f"generate --census censuses/{host}.json {options} --output-dir again/{name}",
                      name=f"generate {name} again")

    def gates(self):
        for name, (host_name, _) in self.deployments.items():
            host = self.host(host_name)
            user = "root" if "--rootful" in self.hosts[host_name][1] else "tts"
            gate = install(host, self.work / "generated" / name, user)
            self.call(gate, host, f"gate of {name}", user=user)
            found = self.call("census --json", host, f"census with {name} installed").stdout
            self.seen.outcomes[f"census with {name} installed"] += "".join(
                ", {unit}: {engine} on {backend}, {device}".format(**deployment)
                for deployment in json.loads(found or "{}").get("deployments", []))
            host.memory(available=64 * MiB)
            self.call(gate, host, f"gate of {name}, short of memory", user=user)
            bare = Host(self.directory / f"bare-{name}")
            bare.user("tts")
            self.call(gate, bare, f"gate of {name}, no device")

    def generated_files(self):
        for name, (host, _) in self.deployments.items():
            self.audit(f"generated/{name} --census censuses/{host}.json")
        (self.work / "dropin/own.container").write_text(OWN_UNIT)
        self.audit("dropin --census censuses/reference.json")

    def audit(self, line):
        report = json.loads(self.call(f"audit --json {line}").stdout or "{}")
        self.seen.audits[line] = {
            "read": sorted(f"{file['file']} as {file['kind']}" for file in report.get("files", [])),
            "failed": sorted({finding["rule"] for finding in report.get("findings", [])
                              if finding["status"] == "fail"})}

    def own_files(self):
        files = {
            "own.container": OWN_UNIT + "GroupAdd=render\nPodmanArgs=--privileged\nMemory=1g\n",
            "99-own.rules": 'KERNEL=="renderD128", MODE="0666", SYMLINK+="gpu"\n',
            "Containerfile": "FROM debian:12 AS build\nARG FLAGS\nRUN cmake $FLAGS .\n"}
        for name, content in files.items():
            (self.work / name).write_text(content)
        self.call(f"audit {' '.join(files)} --census censuses/reference.json --json --device igpu"
                  " --build-arg FLAGS=-DGGML_CUDA=ON --target build")

    def image(self):
        host = self.host("reference")
        self.call("check --json --device igpu --probe-image", host, user="tts")

    def verifying(self):
        host = self.host("reference")
        engine = machines.engine(host)
        work = device_work(engine, host.igpu)
        host.write("/etc/key", "secret\n")
        with contextlib.ExitStack() as servers:
            speaker, other, silent, llm = map(servers.enter_context, (
                Speaker(on_speak=lambda: (work(), time.sleep(0.05)), key="secret"),
                Speaker(key="secret"), Speaker("generic", "silent"),
                Llm(lambda n: (0.3, 0.02) if n else (0, 0.005), key="secret")))
            verify = (f"verify --pid {engine.pid} --device igpu --runs 1 --max-rtf 1000 --wait 60"
                      " --request-timeout 100 --api-key-file /etc/key")
            for name, options in {
                # The changelog tells users to add --engine, because --url alone no longer implies
                # qwentts.
                "verify": f"--url {speaker.url} --engine qwentts --json --keep-audio audio"
                          " --voice ann"
                          " --text 'The quick brown fox jumps over the lazy dog.'"
                          f" --reference {other.url} --reference-key-file /etc/key"
                          f" --neighbor {llm.url} --neighbor-key-file /etc/key --neighbor-runs 1"
                          " --neighbor-model tiny --max-slowdown 1000",
                "verify for Prometheus": f"--url {speaker.url} --engine qwentts"
                                         " --format prometheus",
                "verify of silence": f"--url {silent.url} --json --engine generic"
                                     " --speech-model inflect",
            }.items():
                self.call(f"{verify} {options}", host, name)
        self.call(f"verify --pid {engine.pid} --passive --window 0.1 --json", host,
                  "verify of an idle engine")

    def usage(self):
        for line in ("--version", "--help", "-h", "help", "nonsense", "check --nonsense",
                     "check --need", "check --census missing.json", "census --user a --rootful",
                     "diff censuses/reference.json", "explain nonsense",
                     "generate --census censuses/reference.json"):
            self.call(line)


def install(host, directory, user):
    """Install a deployment on the host and simulate the effect of its udev rule.

    Returns the arguments of the unit's ExecStartPre= check.
    """
    (unit,) = (*directory.glob("*.container"), *directory.glob("*.service"))
    home = "/etc" if user == "root" else f"/home/{user}/.config"
    place = f"{home}/containers/systemd" if unit.suffix == ".container" else "/etc/systemd/system"
    host.write(f"{place}/{unit.name}", unit.read_text())
    for file in directory.glob("compose.yaml"):
        host.write(f"/etc/tts-preflight/{unit.stem}/{file.name}", file.read_text())
    (gate,) = (shlex.split(line.partition("=")[2]) for line in unit.read_text().splitlines()
               if line.startswith("ExecStartPre=") and " --gate " in line)
    for word in gate:
        if word.endswith("_gpu.d"):  # Docker gets a directory with a copy of the device node
            node = host.igpu.render
            add_link(host.igpu, word.removesuffix(".d"))
            Node(host, node.path.replace("/dev/dri", word), node.major, node.minor)
        elif word.startswith("/dev/") and not host.path(word).exists():
            add_link(host.npu if word.endswith("npu") else host.igpu, word)
    if "acl" in gate:
        for node in (host.igpu.render, host.kfd):
            node.set(acl=[f"user:{user}:rw"])
    return shlex.join(gate[1:])
