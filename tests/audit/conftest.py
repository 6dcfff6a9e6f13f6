import pytest

from .written import add_link


@pytest.fixture
def linked(reference):
    """The reference host, whose iGPU is also /dev/gpu_tts."""
    add_link(reference.igpu)
    return reference
