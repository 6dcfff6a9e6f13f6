"""The fix for a wrong PyTorch is complete, and is the same from a file, a venv and a log."""

import pytest

from hosts.repairs import fixes

INDEX = "https://download.pytorch.org/whl"
RECIPES = {
    "one command": (
        "sm_120", f"RUN pip install torch==2.5.1 torchaudio==2.5.1 \\\n  -i {INDEX}/cu121", None,
        f"RUN pip install 'torch==2.8.*' 'torchaudio==2.8.*' \\\n  -i {INDEX}/cu128", None),
    "the same release": (
        "sm_61", "RUN pip install torch==2.8.0 torchvision && true", None,
        f"RUN pip install torch==2.8.0 'torchvision==0.23.*' --index-url {INDEX}/cu126 && true",
        None),
    "requirements": (
        "sm_120", "RUN pip install -r requirements.txt",
        f"--extra-index-url {INDEX}/cu121\r\ntorch==2.5.1+cu121  # old\r\nnumpy\r\ntorchaudio\r\n",
        "RUN pip install -r requirements.txt",
        f"--extra-index-url {INDEX}/cu128\r\n"
        "torch==2.8.*  # old\r\nnumpy\r\ntorchaudio==2.8.*\r\n"),
    "an index stays out of a shared file": (
        "gfx1100", "RUN pip install -r requirements.txt", "torch==2.8.0\nnumpy\n",
        f"RUN pip install -r requirements.txt --extra-index-url {INDEX}/rocm6.4",
        "torch==2.8.0\nnumpy\n"),
    "a variable": (
        "sm_120",
        "ARG T=2.5.1\nRUN /v/bin/pip install --no-cache-dir torch==$T torchaudio\nUSER a", None,
        "ARG T=2.5.1\nRUN /v/bin/pip install --no-cache-dir torch==$T torchaudio\n"
        "RUN /v/bin/pip uninstall -y torch torchaudio && /v/bin/pip install --no-cache-dir "
        "'torch==2.8.*' 'torchaudio==2.8.*'\nUSER a", None),
}


@pytest.mark.parametrize("arch, old, old_list, new, new_list", RECIPES.values(), ids=RECIPES)
def test_the_whole_family_is_replaced(sites, arch, old, old_list, new, new_list):
    device = ("--device", "nvidia" if arch.startswith("sm_") else "amd")
    sites.dockerfile(arch, old, beside={"requirements.txt": old_list or ""}, args=device)
    report = sites.report("audit", arch, "project/Dockerfile", "--fix", *device)

    assert report.status("image.framework") == "pass"
    assert (sites.directory / "project/Dockerfile").read_text().partition("\n")[2] == new + "\n"
    assert (sites.directory / "project/requirements.txt").read_bytes().decode() == (new_list or "")


@pytest.mark.parametrize("line", ["RUN pip install torch==2.5.1 flash-attn",
                                  "RUN pip install torch==2.5.1 nvidia-cudnn-cu12==9.1.0.70",
                                  "RUN python3.8 -m pip install torch==2.4.1",
                                  "RUN . /v/bin/activate && pip install torch==$(echo)2.5.1"])
def test_what_depends_on_the_old_build_makes_it_a_choice(sites, line):
    report = sites.dockerfile("sm_120", line, args=("--device", "nvidia"))

    assert not any("automatic" in way for way in fixes(report.rule("image.framework")))


def test_strix_halo_is_offered_amds_own_wheels(sites):
    report = sites.dockerfile("gfx1151",
                              f"RUN pip install torch==2.8.0 torchaudio -i {INDEX}/rocm6.4")
    (edit,) = report.rule("image.framework")["fix"]["edits"]

    assert "torch torchaudio --index-url https://repo.amd.com/rocm/whl/gfx1151/" in edit["new"]


def test_a_log_gets_the_same_commands(sites):
    sites.write({"log": "RuntimeError: HIP error: invalid device function\n"})
    report = sites.report("status", "gfx1201", "--log", "project/log")

    assert "pip uninstall -y torch torchaudio torchvision && pip install" in str(
        report.rule("log.architecture"))
