"""Tests verify --detailed-status, which install.sh bases its decisions on."""

import pytest

from .engines import cpu_work, device_work, speak
from .servers import Speaker


@pytest.mark.parametrize("fault, limit, usual, detailed", [
    (None, 1000, 0, 0), (None, 1e-9, 1, 4), ("silent", 1000, 1, 5), ("silent", 1e-9, 1, 5)])
def test_speed_and_speech_are_told_apart(host, fault, limit, usual, detailed):
    with Speaker(fault=lambda n: fault if n == 1 else None) as server:
        def status(*options):
            server.requests.clear()
            return host.report("verify", "--url", server.url, "--runs", 2, "--max-rtf", limit,
                               *options).returncode

        assert (status(), status("--detailed-status")) == (usual, detailed)


def test_a_slow_engine_that_is_not_on_its_device_is_more_than_too_slow(reference):
    engine = reference.process("tts-server")

    def status(work):
        return speak(reference, engine, "--device", "igpu", "--max-rtf", "1e-9",
                     "--detailed-status", doing=[work]).returncode

    assert status(cpu_work(engine)) == 1
    assert status(device_work(engine, reference.igpu)) == 4
