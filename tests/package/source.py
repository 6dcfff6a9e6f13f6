"""Helpers to make a fresh clone of the source, and to check that an installed program works."""

import json
import shutil
import subprocess

from deploy.proof import assert_speaks
from deploy.test_piper import VOICE
from deploy.test_piper_docker import build_piper
from hosts import SOURCE


def git(*args, cwd):
    return subprocess.run(["git", "-c", "safe.directory=*", "-c", "user.name=test",
                           "-c", "user.email=test@example.org", *args],
                          cwd=cwd, check=True, capture_output=True, text=True).stdout


def clone(directory):
    """Commit the working tree, without what git ignores, and clone that by its URL."""
    origin = directory / "origin"
    for name in git("ls-files", "-z", "-co", "--exclude-standard", cwd=SOURCE).split("\0"):
        if (SOURCE / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, origin / name)
    for args in (["init"], ["add", "."], ["commit", "-m", "Snapshot"],
                 ["clone", origin.as_uri(), "../tts-preflight"]):
        git(*args, cwd=origin)
    return directory / "tts-preflight"


def assert_works(run, prefix, directory):
    """run(*args) starts the installed program, and directory is one that it may write in."""
    example = ("--census", f"{prefix}/share/tts-preflight/examples/reference-host.json",
               "--device", "igpu", "--need", "4GiB")

    live = json.loads(run("census", "--json", "--skip", "tenants").stdout)
    vulkan = next(probe for probe in live["probes"] if probe["name"] == "vulkan")
    assert "libexec" not in (vulkan["reason"] or "")
    assert live["host"]["tool_path"] == f"{prefix}/bin/tts-preflight"
    assert json.loads(run("check", "--json", "--no-container", "--backend", "cpu",
                          "--need", "1MiB").stdout)["verdict"] == "ready"
    assert json.loads(run("check", "--json", *example).stdout)["verdict"] == "ready"
    assert run("generate", *example, "--output-dir", str(directory / "out")).returncode == 0
    assert "AddDevice=/dev/tts_engine_gpu" in (directory / "out/tts-engine.container").read_text()


def assert_deploys(machine, install):
    """Deploy the real Piper with the program that the script installs."""
    build_piper(machine)
    machine.run(install)
    assert_speaks(machine, f"""
        tts-preflight generate --runtime docker --engine piper --model /home/tts/{VOICE} \\
            --output-dir tts
        tts/install.sh --start""")
    said = machine.run("""
        tts-preflight status --timeout 60; tts/install.sh --undo
        systemd-analyze verify tts-preflight-metrics.timer tts-preflight-status.service --man=no""")
    assert "Nothing has failed. " in said.stdout
