"""Real engines and packages, broken in the ways that users report.

Each breakage starts from the wyoming-piper image and a directory `data` with a voice. Other engines
are mounted from their rigs. `python3 -m deploy.capture` saves their logs.
"""

import shlex
from dataclasses import dataclass

import rigs
from hosts import SOURCE

from .test_piper import IMAGE
from .test_piper_docker import BUILD

RIGS = ("breakages", "frameworks", "llama", "piper", "voices", "whisper")
VOICE = "en_US-ljspeech-medium"
PYTHON = "/usr/src/.venv/bin/python3"
PIP = f"{PYTHON} -m pip --quiet"
SITE = "/usr/src/.venv/lib/python3.11/site-packages"
WHEELS = "/rigs/breakages"

# These settings make pip and APT install from the rigs, so that a printed fix runs offline.
OFFLINE = f"""
export PIP_NO_INDEX=1 PIP_NO_COMPILE=0 DEBIAN_FRONTEND=noninteractive
export PIP_FIND_LINKS='/rigs/piper/wheels {WHEELS}/old {WHEELS}/web'
echo 'deb [trusted=yes] file:{WHEELS}/debs ./' >/etc/apt/sources.list
"""
START = f"exec {PYTHON} -m wyoming_piper --uri tcp://0.0.0.0:10200 --data-dir /data \"$@\""
WHISPER = dict(
    options="-v /srv/shared/whisper:/opt/whisper:ro --entrypoint /opt/whisper/bin/python3",
    repository="rhasspy/wyoming-whisper")
LISTEN = "-m wyoming_faster_whisper --uri tcp://0.0.0.0:10200 --data-dir /data --language en"
TORCH = ("-v /srv/shared/frameworks:/opt/conda:ro -v $PWD/serve.py:/app/serve.py:ro"
         " -e PYTHONPATH=/opt/conda/packages/piper:/data/packages"
         " --entrypoint /opt/conda/bin/python3")
HTTP = f"-m piper.http_server --port 10200 --model /data/{VOICE}.onnx"


def script(path, first_line, ending="\\n"):
    """The command that writes a start script for Piper."""
    lines = [first_line] * bool(first_line) + ["set -e", START]
    return f"printf '%s{ending}' {shlex.join(lines)} >{path}; chmod +x {path}"


def torch_server(*lines):
    """The command that writes a server which uses PyTorch, and then serves Piper's voice."""
    program = "\n".join([*lines, "import runpy", "runpy.run_module('piper.http_server', "
                         "run_name='__main__')\n"])
    return f"printf %s {shlex.quote(program)} >serve.py"


@dataclass
class Breakage:
    name: str
    kind: str
    image: str = ""  # A shell script that modifies the image.
    host: str = ""  # A shell script that runs in the test case's directory.
    options: str = ""
    arguments: str = f"--voice {VOICE}"
    repository: str = "rhasspy/wyoming-piper"

    @property
    def engine(self):
        """The --engine option. Only Piper's HTTP server takes its voice as an .onnx file."""
        return "--engine piper-http" if self.arguments.endswith(".onnx") else ""


HEALTHY = [
    Breakage("piper", "healthy", arguments=f"--voice {VOICE} --debug"),
    Breakage("piper-offline", "healthy", arguments=f"--voice {VOICE} --update-voices"),
    Breakage("piper-user", "healthy", options="--user 1234 --read-only --tmpfs /tmp"),
    Breakage("piper-http", "healthy", image=f"{PIP} install flask",
             options=f"--entrypoint {PYTHON}", arguments=HTTP),
    Breakage("whisper", "healthy", **WHISPER, arguments=f"{LISTEN} --model /opt/whisper/model"),
]

BREAKAGES = [
    Breakage("system-library", "native", image="dpkg --force-depends --remove libexpat1"),
    Breakage("bundled-library", "native", image=f"rm {SITE}/numpy.libs/libscipy_openblas*"),
    Breakage("extension-cut-short", "native",
             image=f"truncate -s 40 {SITE}/onnxruntime/capi/onnxruntime_pybind11_state*.so"),
    Breakage("wheel-for-another-python", "native",
             image=f"rm -r {SITE}/onnxruntime; {PYTHON} -m zipfile -e"
                   f" {WHEELS}/foreign/onnxruntime*.whl {SITE}"),
    Breakage("wheel-for-another-processor", "native",
             image=f"{PYTHON} -m zipfile -e {WHEELS}/foreign/piper_tts*.whl {SITE}"),
    Breakage("library-of-the-standard-library", "native",
             image="dpkg --force-depends --remove libsqlite3-0",
             host=torch_server("import sqlite3"),
             options=f"-v $PWD/serve.py:/app/serve.py:ro --entrypoint {PYTHON}"
                     " -v /srv/shared/frameworks/packages/piper:/packages:ro"
                     " -e PYTHONPATH=/packages",
             arguments=f"/app/serve.py --port 10200 --model /data/{VOICE}.onnx"),
    Breakage("extension-for-another-torch", "native",
             host=f"python3 -m zipfile -e /srv/shared/breakages/old/torchaudio*.whl data/packages;"
                  f" {torch_server('import torchaudio')}",
             options=TORCH, arguments=f"/app/serve.py --port 10200 --model /data/{VOICE}.onnx"),

    Breakage("crlf-through-sh", "entrypoint", image=script("start.sh", "#!/bin/sh", "\\r\\n"),
             options="--entrypoint sh", arguments=f"-c './start.sh --voice {VOICE}'"),
    Breakage("crlf-mounted", "entrypoint", host=script("start.sh", "#!/bin/bash", "\\r\\n"),
             options="-v $PWD/start.sh:/start.sh:ro --entrypoint /start.sh"),
    Breakage("crlf-read-by-bash", "entrypoint",
             image=script("docker_run.sh", "#!/bin/bash", "\\r\\n")),
    Breakage("not-executable", "entrypoint",
             host=f"{script('start.sh', '#!/bin/sh')}; chmod -x start.sh",
             options="-v $PWD/start.sh:/start.sh:ro --entrypoint /start.sh"),
    Breakage("no-interpreter-line", "entrypoint", image=script("/start.sh", ""),
             options="--entrypoint /start.sh"),
    Breakage("interpreter-missing", "entrypoint",
             image=script("/start.sh", "#!/usr/local/bin/bash"), options="--entrypoint /start.sh"),
    Breakage("mount-hides-the-script", "entrypoint", host="mkdir src",
             options="-v $PWD/src:/usr/src"),
    Breakage("program-not-in-path", "entrypoint", options="--entrypoint wyoming-piper",
             arguments=f"--uri tcp://0.0.0.0:10200 --data-dir /data --voice {VOICE}"),

    Breakage("numpy-too-new", "packages", image=f"{PIP} install onnxruntime==1.17.3"),
    Breakage("dependency-too-old", "packages", image=f"{PIP} install --no-deps wyoming==1.5.4"),
    Breakage("dependency-missing", "packages", image=f"{PIP} uninstall --yes sentence-stream"),
    Breakage("dependency-too-new", "packages", image=f"{PIP} install flask==2.2.2",
             options=f"--entrypoint {PYTHON}", arguments=HTTP),
    Breakage("extra-missing", "packages", options=f"--entrypoint {PYTHON}", arguments=HTTP),
    Breakage("checkpoint-refused", "packages",
             host=torch_server("import argparse, torch",
                               "torch.save(argparse.Namespace(rate=22050), '/tmp/model.pth')",
                               "torch.load('/tmp/model.pth')"),
             options=TORCH, arguments=f"/app/serve.py --port 10200 --model /data/{VOICE}.onnx"),

    Breakage("folder-closed", "data", host="chmod 700 data", options="--user 1234"),
    Breakage("voice-unreadable", "data", host=f"chmod 600 data/{VOICE}.onnx",
             options="--user 1234"),
    Breakage("voice-without-its-settings", "data", host=f"rm data/{VOICE}.onnx.json",
             image=f"{PIP} install flask", options=f"--entrypoint {PYTHON}", arguments=HTTP),
    Breakage("voice-cut-short", "data", host=f"truncate -s 1M data/{VOICE}.onnx"),
    Breakage("settings-are-a-directory", "data",
             host=f"rm data/{VOICE}.onnx.json; mkdir data/{VOICE}.onnx.json"),
    Breakage("link-leaves-the-mount", "data",
             host=f"mv data/{VOICE}.onnx.json .; ln -s $PWD/{VOICE}.onnx.json data",
             image=f"{PIP} install flask", options=f"--entrypoint {PYTHON}", arguments=HTTP),
    Breakage("disk-full", "data", host="mkdir tmp; mount -t tmpfs -o size=16k tmpfs tmp",
             options="-v $PWD/tmp:/tmp"),
    Breakage("read-only-root", "data", options="--read-only"),
    Breakage("download-fails", "data", host="rm data/*"),
    Breakage("espeak-data-missing", "data", image=f"rm -r {SITE}/piper/espeak-ng-data"),
    Breakage("model-folder-incomplete", "data", **WHISPER,
             host="mkdir data/base; cp /srv/shared/whisper/model/*.json data/base",
             arguments=f"{LISTEN} --model /data/base"),
    Breakage("cache-not-writable", "data", repository=WHISPER["repository"],
             host=torch_server("import os", "os.makedirs(os.environ['HF_HOME'], exist_ok=True)"),
             options=f"{TORCH} --user 1234 -e HF_HOME=/data/cache/huggingface",
             arguments=f"/app/serve.py --port 10200 --model /data/{VOICE}.onnx"),

    Breakage("compute-type", "setting", **WHISPER,
             arguments=f"{LISTEN} --model /opt/whisper/model --compute-type float16"),
    Breakage("address-of-another-host", "setting",
             arguments=f"--voice {VOICE} --uri tcp://192.0.2.77:10200"),
    Breakage("misspelt-option", "setting", arguments=f"--voice {VOICE} --lenght-scale 1.2"),
]


def prepare(machine):
    """Builds Piper's Docker image, on a machine that has the directory of all rigs mounted."""
    for name in RIGS:
        rigs.path(name)
    machine.put(SOURCE / "tests/deploy/piper/docker_run.sh", "/srv/docker_run.sh")
    machine.run("cp -r /srv/shared/piper/wheels /srv; ln -s shared/piper/base.tar /srv")
    machine.run(BUILD)


class Stage:
    """One breakage, set up in a test machine."""

    def __init__(self, machine, breakage):
        self.machine, self.breakage = machine, breakage
        self.folder = f"/home/cases/{breakage.name}"
        self.image = f"{breakage.repository}:{breakage.name}"
        self.options, self.arguments = breakage.options, breakage.arguments
        machine.run(f"""
            mkdir -p {self.folder}/data; cp /srv/shared/voices/voices/{VOICE}.* {self.folder}/data
            chmod 644 {self.folder}/data/*; docker tag {IMAGE} {self.image}""")
        self.run(breakage.host)
        if breakage.image:
            self.change_image(breakage.image)

    def run(self, script, **options):
        return self.machine.run(f"cd {self.folder}\n{script}", **options)

    def change_image(self, script):
        """Does what a RUN line of a Dockerfile would, without the cost of a builder."""
        self.run(f"""
            docker run --name change --network none -v /srv/shared:/rigs:ro --entrypoint sh \\
                {self.image} -ec {shlex.quote(OFFLINE + script)} || {{ docker rm change; exit 1; }}
            docker commit --change 'ENTRYPOINT ["bash", "docker_run.sh"]' --change 'CMD []' \\
                change {self.image}
            docker rm change""")

    def line(self, options=""):
        """Returns the `docker run` command. DNS points at loopback, so lookups fail at once."""
        return (f"docker run {options} --dns 127.0.0.1 -p 127.0.0.1:10200:10200 -v $PWD/data:/data"
                f" {self.options} {self.image} {self.arguments}").replace("$PWD", self.folder)

    def remove(self):
        self.machine.run(f"""
            ! mountpoint -q {self.folder}/tmp || umount {self.folder}/tmp
            rm -r {self.folder}; docker rmi {self.image}""")
