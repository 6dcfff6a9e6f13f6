"""Helpers to deploy the stand-in engine, tests/vm/engine.c, in a Machine as a user would."""

import json
import shlex

from hosts import BUILD

GPU, OTHER_GPU = "0000:00:05.0", "0000:00:04.0"
UNITS = "/home/tts/.config/containers/systemd"
NEIGHBOR = "[Container]\nImage=localhost/engine\nEntrypoint=sleep\nExec=1d\nNetwork=none\n"


def install_program(machine):
    for name in ("tts-preflight", "tts-preflight-vulkan"):
        machine.put(BUILD / name, f"/usr/local/bin/{name}")


def generate(machine, name, port, *options, user="tts"):
    """Generate a deployment in ~/NAME that listens on port, for GPU or else for the CPU."""
    device = ["--device", GPU] if machine.gpus else ["--backend", "cpu"]
    words = ["--engine", "generic", *device, "--image", "localhost/engine", "--unit", name,
             "--port", str(port), "--exec", f"--port {port}", "--output-dir", name, *options]
    return machine.run(f"tts-preflight generate {shlex.join(words)}", user)


def deploy(machine, name, port, *options, user="tts"):
    """Generate and install. Returns what install.sh said."""
    generate(machine, name, port, *options, user=user)
    return machine.run(f"{name}/install.sh", user)


def write_unit(machine, name, text):
    """Install a Quadlet as if the user tts had written it."""
    machine.run(f"mkdir -p {UNITS}; cat >{UNITS}/{name}.container; systemctl --user daemon-reload",
                "tts", input=text.encode())


def answer(machine, port):
    """Wait until the stand-in engine answers, and return its description of its container."""
    return json.loads(machine.wait_for(f"curl -sfm 10 http://127.0.0.1:{port}").stdout)


def answers(machine, port):
    return machine.run(f"curl -sfm 10 http://127.0.0.1:{port}", check=False).returncode == 0


def start(machine, name, port):
    machine.run(f"systemctl --user restart {name}", "tts")
    return answer(machine, port)


def journal(machine, name, text):
    """Wait until a unit of tts's has logged the text in this boot."""
    machine.wait_for(f"journalctl -b -o cat _SYSTEMD_USER_UNIT={name}.service"
                     f" | grep -F {shlex.quote(text)}")


def verify(machine, options, user="tts"):
    """Verify the unit named speaker. Returns the exit status, and the findings by rule."""
    result = machine.run(f"tts-preflight verify --unit speaker --json --timeout 60 {options}", user,
                         check=False)
    assert result.stdout, result.stderr
    return result.returncode, {f["rule"]: f for f in json.loads(result.stdout)["findings"]}
