import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def strix_halo(tmp_path_factory):
    """The library that makes Mesa's drm-shim answer as the reference host's iGPU."""
    library = tmp_path_factory.mktemp("shim") / "strix-halo.so"
    flags = subprocess.check_output(["pkg-config", "--cflags", "libdrm"], text=True).split()
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", *flags, "-o", library,
                    Path(__file__).with_name("strix-halo.c")], check=True)
    return library
