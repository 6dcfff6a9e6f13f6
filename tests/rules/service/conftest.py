import pytest

from hosts import Host

KOKORO = "ghcr.io/remsky/kokoro-fastapi-gpu:latest"
PIPER = "docker.io/rhasspy/wyoming-piper:latest"
GENERATOR = "/usr/lib/systemd/system-generators/podman-system-generator"
ACCEPT_ALL = """IFS=:; for folder in $QUADLET_UNIT_DIRS; do
    for file in "$folder"/*.container; do echo "SourcePath=$file"; done
done"""


def make_host(directory, settings=None, **card):
    """A host with one NVIDIA card, on which Docker and Podman both have Kokoro and Piper."""
    host = Host(directory)
    host.stop_clock()
    host.gpu = host.nvidia(**card)
    host.install()
    host.podman()
    host.docker(CgroupDriver="cgroupfs")
    host.nvidia_toolkit()
    host.cdi(host.gpu)
    host.script(GENERATOR, ACCEPT_ALL)
    host.images(kokoro=(KOKORO, settings or {}), piper=(PIPER, {}))
    return host


@pytest.fixture
def stocked(tmp_path):
    return make_host(tmp_path)
