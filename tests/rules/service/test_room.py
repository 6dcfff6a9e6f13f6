"""Tests that `try` does not start a copy of a service on a GPU with too little free memory."""

import pytest

from hosts import GiB

from .conftest import make_host


@pytest.mark.parametrize("name", ["tts", "speaker"])
@pytest.mark.parametrize("need, refused", [("1GiB", False), ("8GiB", True)])
def test_a_plain_service_may_take_any_card(tmp_path, name, need, refused):
    host = make_host(tmp_path, vram=(24 * GiB, 20 * GiB))
    host.gpu.tenant(host.process("ollama"), 20 * GiB)
    host.write(f"/srv/{name}.service", "[Service]\nExecStart=/opt/server --port 8000\n")
    report = host.report("try", f"/srv/{name}.service", "--need", need)

    assert ("current services running" in report.rule("try.start")["message"]) == refused
