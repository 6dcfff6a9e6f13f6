"""Tests that audit reads a project as its build would.

Covers branches, build contexts, lock files, extras and stages.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from .gpus import torch

ROOT = Path(__file__).resolve().parents[3]
BASE = "nvidia/cuda:12.6.3-cudnn-runtime-ubuntu24.04"
INDEX = "https://download.pytorch.org/whl"
OLD, NEW, CPU = (torch(*wheel)[len("RUN "):] for wheel in
                 (("2.5.1", "cu121"), ("2.8.0", "cu128"), ("2.5.1", "cpu")))
RESERVES = ("deploy: {resources: {reservations: {devices: "
            "[{driver: nvidia, capabilities: [gpu]}]}}}")


def judge(sites, *lines, arch="sm_120", **options):
    return sites.dockerfile(arch, *lines, base=BASE, **options).rule("image.framework")


def wheel(finding):
    """Return the (version, flavor) in a finding, or "open" if its status is unknown."""
    evidence = finding["evidence"]
    return "open" if finding["status"] == "unknown" else (evidence["version"], evidence["flavor"])


def audit(sites, files, path="project", arch="sm_120"):
    sites.write(files)
    return sites.report("audit", arch, path)


def pyproject(*dependencies, name="tts", more=""):
    return f'[project]\nname = "{name}"\ndependencies = {json.dumps(dependencies)}\n{more}'


def test_the_table_of_dependencies_has_its_schema():
    jsonschema.validate(json.loads((ROOT / "rules/data/dependencies.json").read_text()),
                        json.loads((ROOT / "schemas/dependencies.schema.json").read_text()))


def test_a_branch_on_a_known_argument(sites):
    lines = ["ARG ACCEL=gpu",
             "RUN pip install torch==2.5.1 --index-url https://example.org/whl/cpu",
             'RUN if [ "$ACCEL" = "gpu" ]; then pip install torch==2.5.1+cu121'
             " --index-url https://example.org/whl/cu121; fi"]
    finding = judge(sites, *lines)

    assert finding["status"] == "fail" and "sm_120" in finding["message"] and finding["line"] == 4
    assert judge(sites, *lines, arch="sm_86")["status"] == "pass"
    assert wheel(judge(sites, *lines, args=["--build-arg", "ACCEL=no"])) == ("2.5.1", "cpu")


@pytest.mark.parametrize("script", [
    f'if [ "$A" = old ]; then {OLD}; elif [ "$A" != x -a -n "$A" ]; then {NEW}; else {CPU}; fi',
    f'[ "$A" = old ] && {OLD} || {NEW}',
    f'test "$A" = new || {{ echo old; {OLD}; exit 0; }}; {NEW}',
    f'case "$A" in cpu|old) {OLD};; n*) {NEW};; *) {CPU};; esac',
    f'if ! [[ $A == o* ]]; then if true; then {NEW}; fi; else ( {OLD} ); fi',
    f'W=2.5.1+cu121; if [ $A = new ]; then W=2.8.0+cu128; fi; pip install torch==$W -f {INDEX}'])
def test_each_way_to_branch(sites, script):
    assert wheel(judge(sites, "ARG A=old", f"RUN {script}")) == ("2.5.1", "cu121")
    assert wheel(judge(sites, "ARG A=new", f"RUN {script}")) == ("2.8.0", "cu128")
    assert wheel(judge(sites, "ARG A", f"RUN {script}")) == "open"


@pytest.mark.parametrize("script", [
    'for v in $A; do pip install torch==$v; done',
    'for v in $(echo "$B" | tr , " "); do pip install torch==$v; done',
    'set -eu; set --; for v in $A; do set -- "torch==$v"; done; pip install "$@"',
    'set -- numpy; for v in 2.8.0; do set -- "$@" torch==$v; done; pip install "$@" six',
    'for v in $A; do pip install torch==$v && break; done',
    'for v in $A; do if [ $v = 2.8.0 ]; then continue; fi; pip install torch==$v; done',
    'for v in $A; do for i in 1 2; do break; done; pip install torch==$v; done',
    'for i in 1 2 3; do pip install torch==2.5.1 && break || sleep 0; done',
    'for i in 1 2; do pip install torch==2.5.1; done',
    'pip install torch==2.8.0; for v in $(echo ""); do pip install torch==2.5.1; done'])
def test_a_loop_over_known_words_ends_as_in_the_shell(sites, script):
    variables = {"A": "2.5.1 2.8.0", "B": "2.8.0,2.5.1"}
    printed = subprocess.run(["/bin/sh", "-c", f'pip() {{ echo "$@"; }}; {script}'], env={
        **variables, "PATH": os.defpath}, capture_output=True, text=True, check=True).stdout
    finding = judge(sites, *(f'ARG {k}="{v}"' for k, v in variables.items()), f"RUN {script}")

    assert wheel(finding)[0] == re.findall(r"torch==(\S+)", printed)[-1]


@pytest.mark.parametrize("script", [
    'for v in $(cat versions); do pip install torch==$v; done',
    'for v in *.whl; do pip install $v; done',
    'for v in 2.8.0 2.5.1; do pip install torch==$v; if grep -q a b; then break; fi; done',
    'set -- torch==2.8.0 torch==2.5.1; shift; pip install "$@"',
    'set -- torch==2.8.0; f() { pip install "$@"; }; f torch==2.5.1'])
def test_a_loop_or_a_list_that_is_not_known(sites, script):
    assert wheel(judge(sites, f"RUN {NEW}", f"RUN {script}")) == "open"


def test_an_extra_that_brings_the_build_for_the_gpu(sites):
    def finding(requirement, more=""):
        return judge(sites, "COPY . .", "RUN uv sync", arch="sm_86",
                     beside={"pyproject.toml": pyproject(requirement, more=more)})

    both = finding("kokoro-onnx[gpu]>=0.4")
    assert both["status"] == "unknown" and "both" in both["message"]
    assert both["evidence"]["package"] == "onnxruntime-gpu"
    assert "CPU-only build" in finding("kokoro-onnx>=0.4")["message"]
    assert finding("kokoro-onnx[gpu]>=0.4", """[tool.uv]\noverride-dependencies = [
        "onnxruntime; sys_platform == 'never'", "onnxruntime-gpu==1.22.0"]""")["status"] == "pass"


def locked(name, version, source, more=""):
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = {{ {source} }}\n{more}\n'


def edge(version, flavor, marker="sys_platform == 'linux'"):
    return (f'{{ name = "torch", version = "{version}+{flavor}", marker = "{marker}", '
            f'source = {{ registry = "{INDEX}/{flavor}" }} }}')


UV_LOCK = "version = 1\n" + "".join([
    locked("torch", "2.5.1+cu121", f'registry = "{INDEX}/cu121"'),
    locked("torch", "2.8.0+cu128", f'registry = "{INDEX}/cu128"'),
    locked("kokoro", "0.9.4", 'registry = "https://pypi.org/simple"', "dependencies = [%s, %s]" % (
        edge("2.5.1", "cu121", "extra != 'extra-3-tts-new' and python_full_version >= '3.9'"),
        edge("2.8.0", "cu128", "extra == 'extra-3-tts-new' or (os_name == 'nt')"))),
    locked("tts", "1", 'editable = "."', 'dependencies = [{ name = "kokoro" }]')])


@pytest.mark.parametrize("lines, requirement, expected", [
    (["COPY . .", "RUN uv sync --frozen"], "kokoro", ("2.5.1", "cu121")),
    (["COPY . .", "RUN uv sync --extra new"], "kokoro", ("2.8.0", "cu128")),
    (["RUN --mount=type=bind,source=uv.lock,target=uv.lock "
      "--mount=type=bind,source=pyproject.toml,target=pyproject.toml uv sync --locked"],
     "kokoro", ("2.5.1", "cu121")),
    (["COPY . .", "RUN uv sync --frozen"], "torch==2.8.0", ("2.5.1", "cu121")),
    (["COPY . .", "RUN uv sync"], "torch==2.8.0", "open"),
    (["COPY pyproject.toml .", "RUN uv sync"], "torch==2.8.0", ("2.8.0", "cu128")),
    (["COPY pyproject.toml .", "RUN uv sync --frozen"], "torch==2.8.0", "open"),
    (["COPY . .", "RUN pip install ."], "torch==2.8.0", ("2.8.0", "cu128"))])
def test_when_the_lock_file_decides(sites, lines, requirement, expected):
    finding = judge(sites, "WORKDIR /app", *lines,
                    beside={"pyproject.toml": pyproject(requirement), "uv.lock": UV_LOCK})

    assert wheel(finding) == expected
    if finding["status"] == "fail":
        assert (finding["file"], finding["line"]) == ("project/uv.lock", 3)


def test_a_lock_file_of_poetry(sites):
    lock = "".join(
        f'[[package]]\nname = "torch"\nversion = "{version}"\ngroups = ["main"]\noptional = true\n'
        f'markers = "extra == \\"{extra}\\""\n'
        for version, extra in (("2.6.0", "old"), ("2.8.0+cu128", "new")))

    def finding(extra, **files):
        return judge(sites, "COPY . .", f"RUN poetry install --extras {extra}",
                     beside={"pyproject.toml": pyproject(), **files})

    assert wheel(finding("old", **{"poetry.lock": lock})) == ("2.6.0", "cu124")
    assert wheel(finding("new", **{"poetry.lock": lock})) == ("2.8.0", "cu128")
    assert wheel(finding("new")) == "open"


@pytest.mark.parametrize("version, status", [("2.4.1", "fail"), ("2.8.0", "pass")])
@pytest.mark.parametrize("lines, files", [
    (["COPY requirements.txt .", "RUN pip install -r requirements.txt"],
     {"requirements.txt": "torch==V"}),
    (["COPY . /app", "RUN cd /app && pip install -e '.[all]'"],
     {"pyproject.toml": pyproject(more='[project.optional-dependencies]\nall = ["tts[GPU]"]\n'
                                       'gpu = ["torch==V"]')}),
    (["COPY server/ /srv/", "RUN pip install /srv"],
     {"server/setup.py": "setup(install_requires=open('requirements.txt').readlines())",
      "server/requirements.txt": "-r pins/gpu.txt", "server/pins/gpu.txt": "torch==V \\\n --hash=x",
      "requirements.txt": "torch==2.6.0"})])
def test_project_files_above_the_dockerfile(sites, lines, files, version, status):
    report = audit(sites, {"docker/Dockerfile": "\n".join([f"FROM {BASE}", *lines]),
                           **{name: text.replace("==V", f"=={version}")
                              for name, text in files.items()}}, "project/docker/Dockerfile")

    assert report.status("image.framework") == status
    assert report.rule("image.framework")["evidence"]["version"] == version


@pytest.mark.parametrize("line", [
    "RUN pip install -r absent.txt",
    "RUN pip install git+https://user:hunter2@example.org/engine.git@main",
    "RUN git clone https://example.org/engine.git && cd engine && pip install -r requirements.txt",
    "RUN sed -i s/numpy/torch/ requirements.txt && pip install -r requirements.txt",
    "RUN pip install $PACKAGES",
    "RUN pip install .",
    "RUN pdm install",
    "RUN su app -c 'pip install engine'",
    "RUN sh prepare.sh"])
def test_an_install_that_cannot_be_followed(sites, line):
    files = {"requirements.txt": "numpy\n", "prepare.sh": "pip install $1\n"}

    for before in [], [f"RUN {NEW}"]:
        report = sites.dockerfile("sm_120", "COPY . .", *before, line, base=BASE, beside=files)
        assert report.status("image.framework") == "unknown"
        assert "could not be followed" in report.rule("image.framework")["message"]
        assert "hunter2" not in str(report)
    assert judge(sites, "COPY . .", line, f"RUN {NEW}", beside=files)["status"] == "pass"


@pytest.mark.parametrize("line", [
    "RUN pip install --no-deps git+https://example.org/engine.git",
    "RUN sh install-fonts.sh",
    "RUN pip install numpy > /tmp/log 2>&1",
    "RUN pip install numpy>=1.26 2> torch==2.6.0 &>/dev/null"])
def test_steps_that_leave_the_framework_alone(sites, line):
    assert judge(sites, "COPY . .", f"RUN {NEW}", line,
                 beside={"install-fonts.sh": "apt-get install fonts-noto\n"})["status"] == "pass"


def test_a_redirection_is_no_package(sites):
    def said(line):
        return json.dumps(sites.dockerfile(
            "gfx1100", line, "RUN cmake -B build -DGGML_VULKAN=ON", base="debian:13")["findings"])

    assert (said("RUN apt-get install -y libvulkan1 > /dev/null 2>&1")
            == said("RUN apt-get install -y libvulkan1"))
    assert wheel(judge(sites, f"RUN pip install torch>=2.9 -i {INDEX}/cu121")) == (None, "cu121")


def test_a_package_that_pins_pytorch(sites):
    finding = judge(sites, f"RUN {NEW}", "RUN pip install chatterbox-tts")

    assert (finding["status"], finding["line"], wheel(finding)) == ("fail", 3, ("2.6.0", "cu124"))
    assert judge(sites, f"RUN {NEW} && pip install --no-deps chatterbox-tts")["status"] == "pass"
    assert judge(sites, "RUN pip install chatterbox-tts", arch="sm_61", driver="550.163",
                 cuda="12.4")["status"] == "pass"


def test_a_late_torchaudio_says_nothing_of_pytorch(sites):
    finding = judge(sites, "RUN pip install torch==2.16.0 torchaudio==2.11.1")

    assert finding["evidence"]["version"] == "2.16.0"
    assert wheel(judge(sites, "RUN pip install torchaudio==2.5.1")) == ("2.5.1", "cu124")


@pytest.mark.parametrize("lines, expected", [
    (["COPY --from=0 /models /models", "RUN pip install torch==2.5.1"], ("2.5.1", "cu124")),
    (["COPY --from=0 /opt/run /opt/run", "RUN pip install torch==2.5.1"], ("2.5.1", "cpu")),
    (["COPY --from=0 /models /models"], "open")])
def test_a_stage_has_only_the_packages_that_are_copied(sites, lines, expected):
    assert wheel(judge(sites, f"RUN python3 -m venv /opt/run && {CPU}", f"FROM {BASE}",
                       *lines)) == expected


def built(sites, service, *lines, files=()):
    return audit(sites, {"compose.yaml": f"services:\n  {service}:\n    build: .\n    {RESERVES}\n",
                         "Dockerfile": "\n".join([f"FROM {BASE}", *lines]), **dict(files)},
                 arch="sm_86")


def test_a_library_with_the_name_of_an_engine(sites):
    pip = "RUN apt-get install -y python3-pip"

    assert "espeak" not in str(built(sites, "tts", pip, "RUN pip install numpy inflect"))
    assert "espeak" in str(built(sites, "tts", pip, "RUN cmake -B build -DENGINE_ENABLE_CUDA=ON",
                                 "COPY inflect-micro.gguf /models/"))


@pytest.mark.parametrize("service, line, engine", [
    ("chatterbox-tts-server", "RUN pip install chatterbox-tts", "chatterbox"),
    ("chatterbox-tts-server", "RUN pip install kokoro", None),
    ("tts", "RUN pip install chatterbox-tts", None),
    ("tts", "RUN pip install wyoming-piper", "piper"),
    ("tts", "RUN pip install .", "kokoro")])
def test_an_engine_that_is_built(sites, service, line, engine):
    report = built(sites, service, "COPY . .", line,
                   files={"pyproject.toml": pyproject("kokoro", name="Kokoro_FastAPI")})

    assert [each["engine"] for each in report["services"]] == [engine]


@pytest.mark.parametrize("arch, profiles, expected", [
    ("sm_86", "cpu rocm cuda", "tts-cuda"),
    ("gfx1100", "cpu cuda rocm", "tts-rocm"),
    ("gfx1100", "cuda cpu", "tts-cpu")])
def test_a_project_whose_services_all_have_a_profile(sites, arch, profiles, expected):
    devices = {"cpu": "", "cuda": RESERVES, "rocm": "devices: [/dev/kfd, /dev/dri]"}
    text = "services:\n" + "".join(
        f"  tts-{name}:\n    image: example.org/tts:{name}\n    profiles: [{name}]\n"
        f"    ports: ['8000:8000']\n    {devices[name]}\n" for name in profiles.split())

    def judged(text):
        report = audit(sites, {"compose.yaml": text}, arch=arch)
        assert report.status("unit.ports") != "fail"
        return [service["name"] for service in report["services"]]

    assert judged(text) == [f"project-{expected}-1"]
    assert judged(text + "  tts:\n    image: example.org/tts:1\n") == ["project-tts-1"]


@pytest.mark.parametrize("arch, status", [("sm_86", "pass"), ("sm_120", "fail")])
def test_condas_pytorch_cuda_names_the_build(sites, arch, status):
    line = "RUN conda install --yes pytorch==2.2.2 pytorch-cuda=12.1 -c pytorch -c nvidia"

    assert sites.dockerfile(arch, line).status("image.framework") == status


PIP_OLD, PIP_NEW = "pip install torch==2.4.1", "pip install torch==2.8.0"
OLD_PROJECT = {"pyproject.toml": '[project]\nname = "a"\ndependencies = ["torch==2.4.1"]\n'}
SYNCED = ["WORKDIR /app", "COPY . .", "RUN uv sync"]
TWO = ["RUN python -m venv /a && /a/bin/" + PIP_OLD, "RUN python -m venv /b && /b/bin/" + PIP_NEW]


@pytest.mark.parametrize("lines, beside, status", [
    ([*TWO, "ENV PATH=/a/bin:$PATH"], {}, "unknown"),
    ([*TWO, "ENV PATH=/b/bin:$PATH"], {}, "pass"),
    ([f"RUN /a/bin/{PIP_OLD} && /b/bin/{PIP_NEW}"], {}, "unknown"),
    ([f"RUN . /a/bin/activate && {PIP_OLD} && deactivate && {PIP_NEW}"], {}, "unknown"),
    ([f"RUN {PIP_NEW}", f"RUN python -m venv /tools && . /tools/bin/activate && {PIP_OLD}"],
     {}, "unknown"),
    ([*SYNCED, f"RUN {PIP_NEW}", "ENV PATH=/app/.venv/bin:$PATH"], OLD_PROJECT, "unknown"),
    ([*SYNCED, f"RUN uv {PIP_NEW}", 'CMD ["uv", "run", "a.py"]'], OLD_PROJECT, "unknown"),
    ([*SYNCED, f"RUN uv {PIP_NEW}", 'CMD ["uv", "run", "--no-sync", "a.py"]'], OLD_PROJECT, "pass"),
    ([f"RUN {PIP_NEW}", "COPY . .", "RUN make all"], {"Makefile": f"all:\n\t{PIP_OLD}\n"},
     "unknown"),
    ([f"RUN {PIP_NEW}", "COPY . .", "RUN make all"], {"Makefile": "all:\n\tcc a.c\n"}, "pass"),
    ([f"RUN {PIP_NEW}", "RUN pip install xformers==0.0.28.post1"], {}, "unknown")])
def test_the_last_install_does_not_always_decide(sites, lines, beside, status):
    assert sites.dockerfile("sm_120", *lines, beside=beside).status("image.framework") == status


@pytest.mark.parametrize("line", ["RUN for p in torch==2.8.0; do pip install $p; done",
                                  'RUN set -- torch==2.8.0; pip install "$@"'])
def test_the_words_of_a_loop_are_not_edited(sites, line):
    edit, = judge(sites, line, arch="sm_61")["fix"]["edits"]

    assert edit["new"].removeprefix(edit["old"]).strip().startswith("RUN pip uninstall")


def test_the_fix_for_a_project_goes_into_its_environment(sites):
    lines = ["ENV UV_PROJECT_ENVIRONMENT=/opt/v", *SYNCED]
    fix = judge(sites, *lines, beside=OLD_PROJECT)["fix"]
    started = judge(sites, *lines, 'CMD ["uv", "run", "a.py"]', beside=OLD_PROJECT)["fix"]

    assert judge(sites, *lines, fix["line"], beside=OLD_PROJECT)["status"] == "pass"
    assert "UV_NO_SYNC" in started["summary"] and "UV_NO_SYNC" not in fix["summary"]


def test_onnx_runtime_for_the_cpu_over_that_for_the_gpu(sites):
    line = "RUN pip install onnxruntime-gpu==1.20.1 && pip install onnxruntime==1.20.1"

    assert sites.dockerfile("sm_86", line).status("image.framework") == "fail"
