import pytest

from hosts import Host


@pytest.fixture
def nvidia(tmp_path):
    """A constructed Docker host with one NVIDIA card and its toolkit, and no CDI spec."""
    host = Host(tmp_path)
    host.stop_clock()
    host.gpu = host.nvidia()
    host.user("tts")
    host.install()
    host.docker(CgroupDriver="cgroupfs")
    host.nvidia_toolkit()
    return host


@pytest.fixture
def radeon(tmp_path):
    """A constructed Docker host with a Radeon, which is renderD129, beside an Intel GPU."""
    host = Host(tmp_path)
    host.intel_gpu()
    host.gpu = host.amdgpu()
    host.user("tts", groups=["render"])
    host.install()
    host.docker()
    return host
