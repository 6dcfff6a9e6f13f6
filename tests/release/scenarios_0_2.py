"""Scenarios added in 0.2.0: Docker, plain systemd services, saved deployments, status and fleet.

Every host is constructed, and every secret is made up. After a change here, the release must be
recorded again.
"""

import json
import shutil

import models
from hosts import GiB, Host, MiB, machines, reference_host
from rules.docker.test_commands import inspected, request
from rules.status.test_services import set_state
from rules.verify.engines import device_work
from rules.verify.test_words import SENTENCE, Transcriber
from rules.verify.wyoming import WyomingSpeaker

from . import scenarios

TOKEN, API_KEY = "hf_madeUpTokenOfRelease020", "sk-made-up-key-of-release-020"
VOICE = "/srv/voices/en_US-test-medium.onnx"
STANDIN = "/srv/image/bin/engine"
OWN_COMPOSE = """services:
  db: {image: postgres}
  voice:
    image: localhost/own
    devices: [/dev/dri/renderD129]
    ports: ["127.0.0.1:5002:80"]
    environment: {LANG: de}
"""


def docker_host(directory):
    """The reference host with Docker too, and a container named tts on its NVIDIA card."""
    host = reference_host(directory)
    engine = host.process("serve", unit=f"docker-{inspected()['Id']}.scope")
    host.dgpu.tenant(engine, vram=GiB)
    host.docker(containers=[inspected(engine.pid, DeviceRequests=request(-1))])
    host.nvidia_toolkit()
    host.podman_compose()
    return host


def start_compose(host):
    """Run the container of the stored compose-cuda, with the labels that it had in 0.2.0."""
    engine = host.process("serve", unit=f"docker-{'cd' * 32}.scope")
    card = {**request(0)[0], "Driver": "cdi", "DeviceIDs": [f"nvidia.com/gpu={host.dgpu.uuid}"]}
    ports = {"8880/tcp": [{"HostIp": "127.0.0.1", "HostPort": "8881"}]}
    container = inspected(engine.pid, DeviceRequests=[card], PortBindings=ports)
    container.update(Id="cd" * 32, Name="/tts-engine", Mounts=[])
    container["Config"].update(
        Image="ghcr.io/remsky/kokoro-fastapi-gpu:latest", Env=["USE_GPU=true", "DEVICE_TYPE=cuda"],
        Labels={"io.tts-preflight.engine": "kokoro", "com.docker.compose.project": "tts-engine",
                "com.docker.compose.service": "tts-engine",
                "com.docker.compose.project.config_files":
                    "/etc/tts-preflight/tts-engine/compose.yaml"})
    host.docker(containers=[container])
    return engine


def no_gpu(directory):
    host = scenarios.no_gpu(directory)
    host.docker()
    return host


# The recording of 0.1.0 covers more kinds of hardware than these hosts do.
HOSTS = {
    **{name: scenarios.HOSTS[name] for name in ("reference", "redacted", "crowded", "troubled")},
    "docker": (docker_host, "--rootful --wake"),
    "no-gpu": (no_gpu, "--user tts --skip vulkan"),
}

# Options of the deployments with secrets. They need no device, and the stand-in engine accepts
# their arguments, so they can be installed in a test environment.
SECRETS = (f"--engine generic --backend cpu --need 256MiB --env HF_TOKEN={TOKEN}"
           " --env TOKENIZERS_PARALLELISM=false"
           f" --exec '--port 8080 --api-key {API_KEY} --max-tokens 4096'")
DEPLOYMENTS = {
    "vulkan": scenarios.DEPLOYMENTS["vulkan"],
    "cuda": ("docker", "--runtime podman --device nvidia --engine speaches --reserve 1GiB"
                       " --bandwidth 900GB/s"),
    "xdna": ("docker", f"--runtime podman {scenarios.DEPLOYMENTS['xdna'][1]}"),
    "cpu": scenarios.DEPLOYMENTS["cpu"],
    "piper": ("no-gpu", f"--engine piper --model {VOICE} --listen 0.0.0.0"),
    "compose-cuda": ("docker", "--runtime docker --device 3090 --engine kokoro"
                               " --publish 127.0.0.1:8881:8880"),
    "compose-vulkan": ("docker", "--runtime docker --device igpu --engine generic --need 2GiB"
                                 " --unit voice"),
    "service-hip": ("reference", "--runtime none --device igpu --backend hip --engine generic"
                                 " --need 2GiB --access acl --exec '/opt/own/serve --port 8080'"),
    "secrets-podman": ("no-gpu", f"--runtime podman --image localhost/engine {SECRETS}"),
    "secrets-docker": ("docker", f"--runtime docker --image localhost/engine {SECRETS}"),
    "secrets-none": ("no-gpu", f"--runtime none --entrypoint {STANDIN} {SECRETS}"),
}


class Replay020(scenarios.Replay):
    version, hosts, deployments = "0.2.0", HOSTS, DEPLOYMENTS
    with_script = ("secrets-podman", "secrets-docker", "secrets-none")

    def __init__(self, directory):
        super().__init__(directory)
        # A saved deployment refers to its model by an absolute path. Only a chroot keeps that path
        # the same on every machine.
        self.workstation = Host(directory / "workstation")
        self.workstation.bind(self.work)
        self.workstation.program("diff")
        models.piper_voice(self.workstation.path(VOICE).parent)

    def run(self, *args, **options):
        return self.workstation.run(*args, cwd=self.work, **options)

    def everything(self):
        super().everything()
        for scenario in (self.saved_deployments, self.migrating, self.new_parts, self.containers,
                         self.services, self.fleet, self.speed, self.venv, self.listening):
            scenario()
        return self.seen

    def saved_deployments(self):
        for name, (host, _) in self.deployments.items():
            stored = f"--census censuses/{host}.json --from generated/{name}"
            self.call(f"check --json {stored}")
            # generate needs install.sh to tell that the files are unedited. Where the script was
            # recorded, regenerate in place.
            if name in self.with_script:
                shutil.copytree(self.work / "generated" / name, self.work / "from" / name)
                self.call(f"generate --json --census censuses/{host}.json --from from/{name}")
            else:
                self.call(f"generate --json {stored} --output-dir from/{name}")
        for form in ("", " --json"):
            self.call("generate --census censuses/reference.json --need 5GiB --diff"
                      f" --from generated/vulkan/tts-engine.deployment.json{form}")

    def migrating(self):
        (self.work / "project").mkdir()
        (self.work / "project/compose.yaml").write_text(OWN_COMPOSE)
        self.call("audit --json project --service voice --census censuses/docker.json")
        for runtime in ("docker", "podman"):
            self.call("generate --json --census censuses/docker.json --from project/compose.yaml"
                      f" --service voice --runtime {runtime} --output-dir migrated/{runtime}")

    def new_parts(self):
        for options in ("--print compose", "--print service --entrypoint /opt/serve",
                        "--print cdi", "--print pip --engine kokoro --backend hip"):
            self.call(f"generate --census censuses/docker.json --device igpu {options}")
        self.call("census --census censuses/reference.json --format nfd")

    def containers(self):
        host = self.host("docker")
        for line in ("audit --json --container tts",
                     "audit --json --command 'docker run --gpus all tts'",
                     "audit --json --command 'docker run --gpus device=0,1 tts'",
                     "verify --json --container tts --passive --window 0.1"):
            self.call(line, host)

    def services(self):
        for name in ("cuda", "compose-cuda", "secrets-none"):
            host = self.host("docker")
            scenarios.install(host, self.work / "generated" / name, "root")
            host.script("/usr/bin/systemctl", "cat /.mock/show")
            host.write(STANDIN, "", mode=0o755)
            if name == "compose-cuda":
                engine = start_compose(host)
            else:
                engine = host.process("serve", unit="tts-engine.service", container=name == "cuda")
            if "cuda" in name:
                host.dgpu.tenant(engine, vram=GiB)
            for state in ("active", "failed"):
                if state == "failed":
                    host.docker(containers=[])
                # Use a start time in the near future, so that the unit started after its files were
                # written.
                set_state(host, age=-600, Id="tts-engine.service", ActiveState=state,
                          ControlGroup="/system.slice/tts-engine.service")
                call = f"status of {name}, {state}"
                report = self.call("status --json tts-engine", host, call).stdout
                self.seen.outcomes[call] += "".join(
                    ", {name}: {engine} {state} on {device}".format(**service)
                    for service in json.loads(report or "{}").get("services", []))
            self.call("status --format prometheus", host, f"status of {name} for Prometheus")
        self.call("status", self.host("no-gpu"), "status of a host with no service")
        for name, log in (("a quiet log", "Listening\n"), ("a fault", "CUDA out of memory\n")):
            self.call("status --json --log - --census censuses/reference.json --engine kokoro",
                      name=f"status of {name}", input=log)

    def fleet(self):
        for options in ("--json", "--json --strict", "--json --need 1000GiB",
                        "--json --from generated/vulkan missing.json",
                        "--format prometheus --need 1GiB"):
            self.call(f"fleet censuses {options}")
        self.call("fleet")

    def speed(self):
        # With so little memory the engine is never loaded, so the outcome does not depend on this
        # machine.
        host = self.host("no-gpu")
        host.memory(available=MiB)
        self.call("census --json --measure --device cpu", host)

        census = json.loads((self.work / "censuses/reference.json").read_text())
        for device in census["devices"][:2]:
            device["measured"] = {
                "read_bytes_per_second": 900 * 10**9, "multiply_adds_per_second": 10**13,
                "dispatch_seconds": 2e-6, "record_seconds": 1e-6, "submit_seconds": 6e-5}
        (self.work / "measured.json").write_text(json.dumps(census))
        for line in ("census --census", "check --device dgpu --census", "fleet"):
            for form in ("json", "prometheus"):
                self.call(f"{line} measured.json --format {form}")
        self.call("check --json --census censuses/reference.json --device igpu --bandwidth 1GB/s")

    def venv(self):
        host = self.host("reference")
        host.script("/opt/venv/bin/python3", "exit 1")
        self.call("check --json --device 3090 --engine kokoro --python /opt/venv", host,
                  "check of a broken venv")

    def listening(self):
        host = self.host("reference")
        engine, companion = machines.engine(host), host.process("llama-server")
        steps = [device_work(process, host.igpu) for process in (engine, companion)]
        host.write("/etc/key", "secret\n")
        host.write("/etc/ca.pem", "")
        with WyomingSpeaker(on_speak=lambda: [step() for step in steps]) as speaker:
            for name, heard in (("the right", SENTENCE), ("the wrong", "Something else.")):
                with Transcriber(heard=[heard] * 9, token="secret") as transcriber:
                    self.call(f"verify --json --pid {engine.pid} --companion {companion.pid}"
                              f" --device igpu --url {speaker.url} --text '{SENTENCE}' --runs 1"
                              f" --max-rtf 1000 --transcriber {transcriber.url} --max-wer 0.2"
                              " --transcriber-model base --transcriber-language en"
                              " --transcriber-key-file /etc/key --ca-file /etc/ca.pem",
                              host, f"verify of {name} words")
