"""The Vulkan helper on its own: in a bare Debian 12, and with real RADV and real ggml."""

import json
import re
import shutil
import subprocess

import pytest

import rigs
from hosts import PROGRAM, GiB

HELPER = PROGRAM.with_name("tts-preflight-vulkan")


def ask(*words, **options):
    """Run the helper program and return the value of the last answer that it prints."""
    output = subprocess.check_output([HELPER, *words], text=True, **options)
    (group,) = json.loads(output.splitlines()[-1]).values()
    (answer,) = group.values()
    return answer


def compile_c(target, source, *flags):
    target.parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-xc", "-", "-xnone", "-o", target, *flags], input=source, text=True,
                   check=True)
    return target


def library(target, source, *flags):
    return compile_c(target, source, "-shared", "-fPIC", f"-Wl,-soname,{target.name}", *flags)


def test_needs_only_the_libc_of_ubuntu_22_04():
    listing = subprocess.check_output(["readelf", "--wide", "--dynamic", "-V", HELPER], text=True)
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing))
    versions = re.findall(r"Name: GLIBC_(\S+)", listing)

    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}
    assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 35)


def test_runs_in_a_bare_debian_12():
    result = rigs.run_in(rigs.path("bookworm"), [HELPER], binds=[HELPER])

    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["loader"] is False


def test_real_radv_gives_the_reference_heaps(strix_halo):
    result = rigs.run_in(rigs.path("debian"), [HELPER], binds=[HELPER, strix_halo], env={
        "LD_PRELOAD": f"{strix_halo}:libamdgpu_noop_drm_shim.so", "AMDGPU_GPU_ID": "gfx1150",
        "VK_LOADER_DRIVERS_SELECT": "radeon_icd*"})

    assert result.returncode == 0, result.stderr
    (radv,) = json.loads(result.stdout)["devices"]
    assert (radv["driver"], radv["type"]) == ("radv", "integrated")
    assert [(round(heap["size_bytes"] / GiB, 2), round(heap["budget_bytes"] / GiB, 2),
             heap["device_local"]) for heap in radv["heaps"]] == [(38.67, 32.58, False),
                                                                  (77.33, 65.16, True)]


def test_real_ggml_backend_is_found_through_the_program():
    server = rigs.path("llama") / "bin/llama-server"
    answer = ask("program", server, "preload", "libggml-base.so", "library", "libggml-vulkan.so")

    assert answer["error"] is None
    assert answer["path"].endswith("/lib/libggml-vulkan.so.0")


def test_backend_may_rely_on_what_the_engine_has_loaded(tmp_path):
    base = library(tmp_path / "libggml-base.so.0", "int base(void) { return 1; }")
    library(tmp_path / "libggml-vulkan.so", "int base(void); int f(void) { return base(); }", base)
    question = ("library", "libggml-vulkan.so")

    alone = ask(*question, cwd=tmp_path)
    assert alone["found"] and "libggml-base.so.0: cannot open" in alone["error"]
    assert ask("preload", "libggml-base.so", *question, cwd=tmp_path)["error"] is None


def test_absent_library_is_not_a_broken_one():
    assert ask("library", "libggml-absent.so")["found"] is False


@pytest.mark.parametrize("end, said", [("abort()", "Aborted"), ("exit(0)", "it exited")])
def test_library_that_dies_on_loading(tmp_path, end, said):
    library(tmp_path / "libbad.so",
            f"#include <stdlib.h>\n__attribute__((constructor)) void f(void) {{ {end}; }}")

    assert ask("library", "libbad.so", cwd=tmp_path) == {"crash": said}


def test_program_lacks_a_library(tmp_path):
    gone = library(tmp_path / "libgone.so.1", "int f(void) { return 0; }")
    compile_c(tmp_path / "bin/engine", "int f(void); int main(void) { return f(); }", gone)
    gone.unlink()

    assert ask("program", "engine", env={"PATH": f"/nowhere:{tmp_path}/bin"}) == {
        "name": "engine", "path": f"{tmp_path}/bin/engine", "missing": ["libgone.so.1"]}


@pytest.mark.parametrize("linking", ["-static", "-pie", "script"])
def test_program_is_never_run(tmp_path, linking):
    engine = tmp_path / "engine"
    if linking == "script":
        engine.write_text("#!/bin/sh\nmkdir ran\n")
        engine.chmod(0o755)
    else:
        compile_c(engine, '#include <sys/stat.h>\nint main(void) { return mkdir("ran", 0); }',
                  linking)

    assert ask("program", engine, cwd=tmp_path)["path"] == str(engine)
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_real_espeak_needs_its_data(tmp_path):
    question = ("library", "libespeak-ng.so.1")

    assert ask(*question)["error"] is None
    assert "espeak-ng-data" in ask(*question, env={"ESPEAK_DATA_PATH": str(tmp_path)})["error"]


def test_unknown_question_is_refused():
    result = subprocess.run([HELPER, "--help"], capture_output=True, text=True)

    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize("text, listed", [
    ("  --device <name>  where to run", True), ("  --device-memory <n>", False), ("", False)])
def test_an_option_is_looked_for_in_the_programs_text(tmp_path, text, listed):
    engine = compile_c(tmp_path / "engine",
                       f'#include <stdio.h>\nint main(void) {{ return puts("Usage:{text}"); }}')

    assert ask("program", engine, "option", "--device") is listed
    assert ask("program", tmp_path / "absent", "option", "--device") is None
