"""Tests that every option is either used or rejected, and never silently ignored."""

import pytest

from hosts import EXAMPLE, MiB, Report, run
from hosts.written import KEEP, LINK, audit, troubles, unit

GOOD = unit(KEEP, f"AddDevice={LINK}")


@pytest.mark.parametrize("args, said", [
    ("check --need 4", "unit"),
    ("check --reserve 512", "unit"),
    ("check --census a.json --census b.json", "--census"),
    ("check --census a.json --skip vulkan", "cannot be used together"),
    ("check --no-container --image a", "cannot be used together"),
    ("check --validate-timeout 5", "needs --validate"),
    ("check --volume ~other/v:/v", "~other"),
    ("audit --port 80", "--port"),
    ("audit --volume /a:/b", "--volume"),
    ("verify --max-wer 0.5", "needs --transcriber"),
    ("verify --need 4GiB", "--need"),
    ("generate --print quadlet --output-dir a", "cannot be used together"),
])
def test_a_refusal_is_one_line(reference, args, said):
    result = reference.run(*args.split())

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert said in result.stderr


@pytest.mark.parametrize("need, size", [("4MiB", 4 * MiB), (MiB, MiB), ("4B", 4), ("0", 0)])
def test_a_size_that_cannot_be_misread_is_taken(need, size):
    assert Report(run("--json", "--census", EXAMPLE, "--need", need))["plan"]["need_bytes"] == size


def test_a_setting_that_is_overridden_is_named():
    overridden = run("--census", EXAMPLE, "--need", "500GiB", "--need", "4GiB")
    repeated = run("--census", EXAMPLE, "--census", EXAMPLE)

    assert overridden.returncode == 0 and '"4GiB" replaces "500GiB"' in overridden.stderr
    assert (repeated.returncode, repeated.stderr) == (0, "")


def test_audit_judges_a_size_and_a_model_for_the_units_device(linked):
    assert audit(linked, GOOD, "--need", "4GiB").status("memory.fit") == "pass"
    # 20 GiB would fit on the other GPU.
    assert troubles(audit(linked, GOOD, "--need", "20GiB")) == {"memory.fit": ("fail", None)}
    assert audit(linked, GOOD, "--model", "absent.gguf").rules("fail") == {"model.file"}
    assert audit(linked, GOOD).all("memory.fit") == []
