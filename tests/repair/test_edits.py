"""Where and how a repair edits each kind of file.

Every audit here also goes through tests/hosts/repairs.py, which keeps the whole diff as a snapshot.
"""

import pytest

from hosts.repairs import fixes
from hosts.written import KEEP, LINK, save, unit
from rules.docker.compose import KOKORO, NVIDIA, service

ROCM = "ghcr.io/remsky/kokoro-fastapi-rocm"
REQUEST = """\
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["{uuid}"]
              capabilities: [gpu]
"""


def repair(host, files, *args, operand="."):
    """Run audit --fix, and return its report and the resulting files."""
    for name, content in files.items():
        save(host, name, content)
    host.report("audit", operand, *args)
    report = host.report("audit", operand, "--fix", *args)
    return report, {name: (host.directory / name).read_bytes().decode() for name in files}


def test_a_request_is_added_in_block_style_with_the_nodes_that_survive_a_reload(nvidia):
    nvidia.docker(CgroupDriver="systemd")
    old = f"services:\n  tts:  # the voice\n    image: {KOKORO}\n\n  db:\n    image: postgres\n"
    report, files = repair(nvidia, {"compose.yaml": old})
    uuid = nvidia.census().device(nvidia.gpu)["uuid"]

    assert f"{REQUEST.format(uuid=uuid)}    devices:\n      - /dev/nvidia0" in files["compose.yaml"]
    assert [fix["rule"] for fix in report["repair"]["fixes"]] == ["unit.device"]
    assert report.rules("fail", "warn") == set()
    assert report["repair"]["steps"][-1]["commands"] == [
        "sudo docker compose -f compose.yaml up -d tts"]


@pytest.mark.parametrize("files", [
    {"compose.yaml": service(image=ROCM)},
    {"compose.yaml": service("build: ."),
     "Dockerfile": "FROM python:3.12\nRUN pip install torch==2.11.0 --index-url "
                   "https://download.pytorch.org/whl/rocm7.2\n"}], ids=["pulled", "built"])
def test_one_fix_gives_a_rocm_image_all_its_nodes(host, files):
    host.amdgpu_discrete(), host.docker(), host.stop_clock()
    for name, content in files.items():
        save(host, name, content)
    (edit,) = host.report("audit", ".").rule("unit.device")["fix"]["edits"]

    assert "/dev/dri/renderD128" in edit["new"] and "/dev/kfd" in edit["new"]


HIDING = "CUDA_VISIBLE_DEVICES"
ENVIRONMENTS = {
    "an override": ({"compose.override.yaml": f"services:\n  tts:\n    environment:\n"
                                              f"      - '{HIDING}=1'\n"},
                    [], "compose.override.yaml"),
    ".env": ({".env": 'export GPU="1" # second\n'}, [f"environment: {{{HIDING}: $GPU}}"], ".env"),
    "a default": ({}, [f"environment: [\"{HIDING}=${{GPU:-1}}\"]"], "compose.yaml"),
    "an env file": ({"tts.env": f"A=b\r\n{HIDING}=1\r\n"}, ["env_file: tts.env"], "tts.env"),
    "a base": ({"base.yml": f"services:\n  gpu:\n    environment: {{{HIDING}: 1}}\n"},
               ["extends: {file: base.yml, service: gpu}"], "base.yml"),
}


@pytest.mark.parametrize("others, lines, edited", ENVIRONMENTS.values(), ids=ENVIRONMENTS)
def test_a_value_is_edited_where_it_was_written(nvidia, others, lines, edited):
    old = {"compose.yaml": service(NVIDIA, *lines, image=KOKORO), **others}
    report, new = repair(nvidia, old)

    assert report.status("unit.visibility") is None
    assert new == {**old, edited: old[edited].replace("1", "0")}


@pytest.mark.parametrize("others, line", [
    ({".env": "GPU=1\n"}, f"environment: {{{HIDING}: $GPU}}"),
    ({"all.env": f"{HIDING}=1\n"}, "env_file: all.env"),
    ({"base.yml": f"services:\n  gpu:\n    environment: {{{HIDING}: 1}}\n"},
     "extends: {file: base.yml, service: gpu}")], ids=[".env", "env file", "base"])
def test_a_value_that_another_service_uses_stays(nvidia, others, line):
    compose = service(NVIDIA, line, image=KOKORO) + f"  db:\n    image: postgres\n    {line}\n"
    report, new = repair(nvidia, {"compose.yaml": compose, **others})

    assert report.status("unit.visibility") is None
    assert {name: new[name] for name in others} == others
    assert new["compose.yaml"].endswith(f"    {line}\n")


def test_a_value_from_the_shell_is_not_edited(nvidia):
    save(nvidia, "compose.yaml", service(NVIDIA, f"environment: {{{HIDING}: $GPU}}", image=KOKORO))
    report = nvidia.report("audit", ".", "--fix", env={"GPU": "1"})

    assert report.status("unit.visibility") == "fail" and report["repair"]["fixes"] == []


def test_an_anchor_that_is_wrong_for_all_its_services_is_one_finding_and_one_edit(nvidia):
    old = (f"name: a\nx-gpu: &gpu\n  {NVIDIA}\n  environment: [{HIDING}=1]\nservices:\n"
           f"  one: {{<<: *gpu, image: {KOKORO}}}\n  two: {{<<: *gpu, image: {KOKORO}}}\n")
    save(nvidia, "compose.yaml", old)

    assert nvidia.report("audit", ".").rule("unit.visibility")["services"] == ["a-one-1", "a-two-1"]
    assert "(services a-one-1, a-two-1)" in nvidia.run("audit", ".").stdout
    assert repair(nvidia, {"compose.yaml": old})[1]["compose.yaml"] == old.replace("=1", "=0")


@pytest.mark.parametrize("anchor, heir", [("", "extends: one"), (" &a", "<<: *a")])
def test_a_base_is_edited_once_if_its_heir_needs_the_same(nvidia, anchor, heir):
    old = f"services:\n  one:{anchor}\n    image: {KOKORO}\n  two:\n    {heir}\n"
    report, new = repair(nvidia, {"compose.yaml": old})

    assert report.rules("fail") == set() and new["compose.yaml"].endswith(f"two:\n    {heir}\n")


@pytest.mark.parametrize("old, new", [
    ('["${P:-8000}:${P:-8000}"]', '["${P:-8000}:8880"]'),
    ("[{target: 80, published: 1234}]", "[{target: 8880, published: 1234}]"),
    ('["9100:9100"]', '["9100:9100"]'),
    ('["80:80"]\n    labels: [proxy.port=8880]', '["80:80"]\n    labels: [proxy.port=8880]')])
def test_a_port_is_corrected_if_it_can_only_be_meant_for_the_engine(nvidia, old, new):
    _, files = repair(nvidia, {"compose.yaml": service(NVIDIA, f"ports: {old}", image=KOKORO)})

    assert files["compose.yaml"] == service(NVIDIA, f"ports: {new}", image=KOKORO)


def test_a_gpu_is_not_given_to_an_image_without_code_for_it(nvidia):
    old = {"compose.yaml": service("command: --voice a --use-cuda", image="rhasspy/wyoming-piper")}

    assert repair(nvidia, old)[1] == old


@pytest.mark.parametrize("command, added", [
    ("--voice x  # why", "--voice x --use-cuda  # why"),
    ("'--voice x'", "'--voice x --use-cuda'"),
    ("[--voice, x]", "[--voice, x, --use-cuda]"),
    (">\n      --voice\n      x\n", ">\n      --voice\n      x --use-cuda\n"),
    ("\n      - --voice\n      - x", "\n      - --voice\n      - x\n      - --use-cuda")])
def test_an_argument_joins_the_command_in_its_own_form(nvidia, command, added):
    _, new = repair(nvidia, {"compose.yaml": service(f"command: {command}", NVIDIA)},
                    "--engine", "piper")

    assert new["compose.yaml"] == service(f"command: {added}", NVIDIA)


def test_a_choice_between_gpus_is_shown_and_not_applied(host):
    host.amdgpu(), host.amdgpu_discrete(), host.docker(), host.stop_clock()
    old = {"compose.yaml": service(image=ROCM)}
    report, new = repair(host, old)

    assert new == old and report.returncode == 1
    assert all(way["edits"] and "automatic" not in way for way in fixes(report.rule("unit.device")))


@pytest.mark.parametrize("lines, rule", [
    ([NVIDIA, f"environment: [{HIDING}=-1]"], "unit.visibility"),
    ([f"environment: [{HIDING}=-1]"], "unit.device"),
    ([NVIDIA, "environment: [USE_GPU=false]"], "engine.device")])
def test_a_gpu_that_was_turned_off_stays_off(nvidia, lines, rule):
    old = {"compose.yaml": service(*lines, image=KOKORO)}
    report, new = repair(nvidia, old)

    assert new == old and report.status(rule) == "fail"


def test_another_vendors_gpu_is_passed_only_on_request(host):
    host.amdgpu_discrete(), host.docker()
    old = {"compose.yaml": service(NVIDIA)}

    assert repair(host, old)[1] == old
    assert repair(host, old, "--device", "amd")[1] == {
        "compose.yaml": service("devices:", "  - /dev/dri/renderD128")}


def test_a_request_is_not_added_before_the_toolkit_is_there(host):
    host.nvidia(), host.docker(), host.stop_clock()
    old = {"compose.yaml": service(image=KOKORO)}
    report, new = repair(host, old)

    assert new == old and "toolkit" in report["repair"]["steps"][0]["summary"]


BY_PATH = "/dev/dri/by-path/pci-0000:c5:00.0-render"
UNITS = {
    "a word": (f"AddDevice=/dev/null {BY_PATH}", f"AddDevice=/dev/null {LINK}"),
    "quotes": (f'  AddDevice = "{BY_PATH}"', f'  AddDevice = "{LINK}"'),
    "an option": (f"PodmanArgs=--init \\\n# the GPU\n  --device={BY_PATH}",
                  f"PodmanArgs=--init \\\n# the GPU\n  --device={LINK}"),
    "a comment": (f"AddDevice={LINK}  # the GPU", f"# the GPU\nAddDevice={LINK}"),
    "a mount": (f"AddDevice={LINK}\nVolume=~/voices:/voices:ro",
                f"AddDevice={LINK}\nVolume=%h/voices:/voices:ro"),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("old, new", UNITS.values(), ids=UNITS)
def test_a_unit_keeps_every_other_byte(linked, old, new, ending):
    linked.mkdir("/home/tts/voices")
    _, files = repair(linked, {"tts.container": unit(KEEP, old).replace("\n", ending)},
                      "--user", "tts")

    assert files["tts.container"] == unit(KEEP, new).replace("\n", ending)


def test_a_drop_in_is_edited_where_it_sets_the_device(linked):
    old = {"tts.container": unit(KEEP),
           "tts.container.d/gpu.conf": f"[Container]\nAddDevice={BY_PATH}"}

    assert repair(linked, old, "--user", "tts")[1] == {
        **old, "tts.container.d/gpu.conf": f"[Container]\nAddDevice={LINK}"}


def test_a_drop_in_for_every_unit_is_left_alone(linked):
    old = {"tts.container": unit(KEEP), "container.d/gpu.conf": f"[Container]\nAddDevice={BY_PATH}"}

    assert repair(linked, old, "--user", "tts")[1] == old


def test_a_plain_service_gets_its_group(reference):
    old = ("[Service]\nDynamicUser=yes\nExecStart=/bin/true\nDeviceAllow=char-drm rw\n"
           "Environment=GGML_BACKEND=Vulkan0\n\n[Install]\n")
    _, new = repair(reference, {"tts.service": old}, "--device", "igpu", operand="tts.service")

    assert new["tts.service"] == old.replace("\n\n", "\nSupplementaryGroups=render\n\n")


@pytest.mark.parametrize("old, new", [
    ("docker run -it --name tts -v $(pwd):/a IMAGE",
     "docker run -it --name tts -v $(pwd):/a GPU IMAGE"),
    ("docker run \\\n  --rm \\\n  IMAGE", "docker run \\\n  --rm \\\n  GPU \\\n  IMAGE"),
    ("docker run --gpus 0 -p 1234:80 IMAGE", "docker run GPU -p 1234:8880 IMAGE")])
def test_a_command_is_printed_corrected(nvidia, old, new):
    gpus = f"--gpus device={nvidia.census().device(nvidia.gpu)['uuid']}"
    old, new = (line.replace("IMAGE", KOKORO).replace("GPU", gpus) for line in (old, new))
    nvidia.report("audit", "--command", old)

    said = nvidia.run("audit", "--command", old, "--fix").stdout
    assert f"The corrected command:\n{new}\n" in said
    assert list(nvidia.directory.iterdir()) == []


def test_a_run_line_in_a_service_is_edited(nvidia):
    old = f"[Service]\nExecStart=/usr/bin/docker run --gpus all \\\n\t-e {HIDING}=1 {KOKORO}\n"

    assert repair(nvidia, {"tts.service": old}, operand="tts.service")[1] == {
        "tts.service": old.replace("=1", "=0")}


def test_generated_files_are_left_to_generate(linked):
    old = {"tts.container": "# piper on the CPU, generated by tts-preflight.\n"
                            + unit(KEEP, f"AddDevice={BY_PATH}")}

    assert repair(linked, old, "--user", "tts")[1] == old
