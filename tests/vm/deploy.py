"""Deploying the stand-in engine in the guest, as a user would."""

import json
import shlex

from hosts import BUILD

GPU, OTHER_GPU = "0000:00:05.0", "0000:00:04.0"
UNITS = "/home/tts/.config/containers/systemd"


def install_program(guest):
    for name in ("tts-preflight", "tts-preflight-vulkan"):
        guest.put(BUILD / name, f"/usr/local/bin/{name}")


def generate(guest, name, port, *options, user="tts"):
    """Generate ~/NAME for GPU. The engine answers on the port."""
    words = ["--engine", "generic", "--device", GPU, "--image", "localhost/engine", "--unit", name,
             "--port", str(port), "--exec", f"--port {port}", "--output-dir", name, *options]
    return guest.run(f"tts-preflight generate {shlex.join(words)}", user)


def deploy(guest, name, port, *options, user="tts"):
    """Generate and install. Returns what install.sh said."""
    generate(guest, name, port, *options, user=user)
    return guest.run(f"{name}/install.sh", user)


def write_unit(guest, name, text):
    """Install a unit of tts's own."""
    guest.run(f"mkdir -p {UNITS}; cat >{UNITS}/{name}.container; systemctl --user daemon-reload",
              "tts", input=text.encode())


def answer(guest, port):
    """Wait for the engine's account of its container."""
    return json.loads(guest.wait_for(f"curl -sfm 10 http://127.0.0.1:{port}").stdout)


def answers(guest, port):
    return guest.run(f"curl -sfm 10 http://127.0.0.1:{port}", check=False).returncode == 0


def start(guest, name, port):
    guest.run(f"systemctl --user restart {name}", "tts")
    return answer(guest, port)


def journal(guest, name, text):
    """Wait until a unit of tts's has logged the text in this boot."""
    guest.wait_for(f"journalctl -b -o cat _SYSTEMD_USER_UNIT={name}.service"
                   f" | grep -F {shlex.quote(text)}")
