"""Runs shellcheck on install.sh, which is assembled differently per runtime, owner and device."""

import subprocess

import pytest

from hosts import EXAMPLE, run

PLANS = {"gpu": ["--device", "igpu", "--access", "group"],
         "cpu": ["--backend", "cpu", "--engine", "piper", "--env", "HF_TOKEN=hf_secret"]}


@pytest.mark.parametrize("owner", [[], ["--rootful"]], ids=["user", "root"])
@pytest.mark.parametrize("runtime", ["podman", "docker", "none"])
def test_each_variant_passes_shellcheck(tmp_path, runtime, owner):
    program = ["--entrypoint", "/bin/engine"] if runtime == "none" else []
    for name, plan in PLANS.items():
        said = run("generate", "--census", EXAMPLE, "--force", "--runtime", runtime, *owner,
                   *program, *plan, "--output-dir", tmp_path / name)
        assert said.returncode == 0, said.stderr

    subprocess.run(["shellcheck", *tmp_path.glob("*/install.sh")], check=True)
