"""Runs the benchmark's groups that need a real dockerd, in a namespace machine.

From tests/, after `make deps rigs bench-kit`:

    python3 -m rigs.bench
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from hosts import BUILD
from rigs.machine import NamespaceMachine


def lavapipe(directory):
    """Copy this host's driver, with the libraries that it needs and a manifest."""
    (driver,) = Path("/usr/lib").glob("*/libvulkan_lvp.so")
    listing = subprocess.check_output(["ldd", driver], text=True).split()
    subprocess.run(["cp", driver, *(word for word in listing if word.startswith("/")), directory],
                   check=True)
    Path(directory, "lvp_icd.json").write_text(json.dumps({
        "file_format_version": "1.0.0",
        "ICD": {"library_path": driver.name, "api_version": "1.3.0"}}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state, tempfile.TemporaryDirectory() as shared:
        lavapipe(shared)
        with NamespaceMachine(state, shared) as machine:
            machine.put(BUILD / "bench-kit", "/opt/kit")
            done = machine.run("""
                cp --update=none /srv/shared/lib* /usr/lib/*-linux-gnu
                install -Dt /etc/vulkan/icd.d /srv/shared/*.json
                systemctl start docker
                python3 /opt/kit/bench/bench.py docker project newcomer""", check=False)
    print(done.stdout, done.stderr, sep="", end="")
    sys.exit(done.returncode)
