"""Tests the image probe's queries and conclusions, with a mock Podman on a constructed host."""

import json

import pytest

IGPU, DGPU = "0000:c5:00.0", "0000:01:00.0"
RADEON = {"type": "integrated", "name": "Radeon", "pci_address": IGPU, "heaps": []}
GEFORCE = {"type": "discrete", "name": "GeForce", "pci_address": DGPU, "heaps": []}
LLVMPIPE = {"type": "cpu", "name": "llvmpipe", "heaps": []}
ABSENT = {"found": False, "path": None, "error": "no such file"}
BASE, BACKEND, ESPEAK = "libggml-base.so", "libggml-vulkan.so", "libespeak-ng.so.1"

PODMAN = """case $1 in
image) cat /image.json ;;
start) cat /answers ;;
esac"""


def loaded(path, error=None):
    return {"found": True, "path": path, "error": error}


def offering(*devices, version="1.3.275"):
    return {"loader": True, "loader_version": version, "devices": devices}


def usage(*newer):
    return {**dict.fromkeys(["--model", "--codec", "--host", "--port"], True),
            **{option: option in newer for option in ("--codec-chunk-dur", "--device")}}


def probe(host, *args, device=IGPU, config=None, podman=PODMAN, user="tts", **changes):
    """Run the image probe. `changes` override parts of a healthy image's answers."""
    healthy = {
        "engine": {"program": {"name": "/app/tts-server", "path": "/app/tts-server"}},
        "nodes": {host.igpu.render.path: {"errno": 0}},
        "options": usage("--codec-chunk-dur"),
        "libraries": {BASE: loaded(f"/app/{BASE}"), BACKEND: loaded(f"/app/{BACKEND}")},
        "vulkan": {"manifests": ["/etc/vulkan/icd.d/radeon_icd.json"],
                   "planned": offering(RADEON)}}
    host.write("/answers", "a banner\n" + "\n".join(
        json.dumps({group: {**answers, **changes.get(group, {})}})
        for group, answers in healthy.items()))
    host.write("/image.json", json.dumps([{"Id": "ab" * 32, "Config": config or {}}]))
    host.podman(script=podman)
    return host.check("--device", device, "--probe-image", *args, user=user)


def created(host):
    (line,) = host.log("podman create")
    return line


def test_healthy_image(reference):
    report = probe(reference, "--env", "A=b c")

    assert {f["rule"]: f["status"] for f in report["findings"] if "image." in f["rule"]} == {
        "image.probe-operations": "skip",
        **{f"image.probe{part}": "pass"
           for part in ("", "-node", "-program", "-usage", "-backend", "-vulkan", "-device")}}
    assert report.returncode == 0
    for words in ("--pull=never", "--network=none", "--device /dev/dri/renderD129 ",
                  "--group-add keep-groups", "--env VK_LOADER_DRIVERS_SELECT=radeon_icd*",
                  "--env A=b c", f"{'ab' * 32} program /app/tts-server node /dev/dri/renderD129"):
        assert words in created(reference)


def test_only_on_request(reference):
    report = reference.check("--device", IGPU, user="tts")

    assert not [f for f in report["findings"] if f["rule"].startswith("image.")]
    assert reference.log("podman") == ["podman --version"]


@pytest.mark.parametrize("other", [["--gate"], ["--census", "saved.json"]])
def test_options_that_exclude_it(reference, other):
    result = reference.run("check", "--probe-image", *other)

    assert result.returncode == 2 and "--probe-image" in result.stderr and other[0] in result.stderr


def test_without_a_container_it_needs_the_program(reference):
    result = reference.run("check", "--probe-image", "--no-container")

    assert result.returncode == 2 and "needs --entrypoint" in result.stderr


def test_nvidia_goes_by_its_cdi_name(reference):
    probe(reference, device=DGPU)

    assert f"--device nvidia.com/gpu={reference.dgpu.uuid} " in created(reference)
    assert "node /dev/nvidia0" in created(reference)
    assert "library libggml-cuda.so operation CUDA0 MUL_MAT " in created(reference)


def test_nvidia_driver_without_its_libraries(reference):
    report = probe(reference, "--backend", "vulkan", device=DGPU, vulkan={
        "manifests": ["/etc/vulkan/icd.d/nvidia_icd.json"],
        "planned": {"loader": True, "error": "does not load"}})

    assert report.status("image.probe-vulkan") == "fail"
    assert "libegl1 libxext6" in report.rule("image.probe-vulkan")["fix"]["summary"]


def test_volumes_are_read_only_and_keep_their_labels(reference):
    reference.mkdir("/srv/voices")
    probe(reference, "--volume", "/srv/voices:/voices:Z,U", "--volume", "cache:/cache")

    assert "--volume /srv/voices:/voices:ro " in created(reference)
    assert "cache:" not in created(reference)


@pytest.mark.parametrize("config, args, program", [
    ({"Entrypoint": ["/a"], "Cmd": ["b"]}, ["--exec", "c"], "/a"),
    ({"Cmd": ["b"]}, ["--exec", "c d"], "c"),
    ({"Cmd": ["b"]}, [], "b")])
def test_program_is_the_one_that_podman_would_start(reference, config, args, program):
    probe(reference, "--engine", "generic", *args, config=config)

    assert f" program {program} node" in created(reference)


@pytest.mark.parametrize("devices, env, status, words", [
    ([LLVMPIPE, RADEON], [], "pass", IGPU),
    ([GEFORCE, RADEON], [], "fail", DGPU),
    ([GEFORCE, RADEON], ["GGML_VK_VISIBLE_DEVICES=1,0"], "pass", IGPU),
    ([RADEON, LLVMPIPE], ["GGML_VK_VISIBLE_DEVICES=1"], "fail", "software"),
    ([RADEON], ["GGML_VK_VISIBLE_DEVICES=0 1"], "fail", "no device"),
    ([RADEON], ["GGML_VK_VISIBLE_DEVICES="], "fail", "no device"),
    ([RADEON], ["GGML_DISABLE_VULKAN=1"], "fail", "off"),
    ([{**RADEON, "pci_address": None, "render_major": 226, "render_minor": 129}], [], "pass", IGPU),
    ([{**RADEON, "pci_address": None}], [], "unknown", "address")])
def test_device_0(reference, devices, env, status, words):
    finding = probe(reference, config={"Env": env},
                    vulkan={"planned": offering(*devices)}).rule("image.probe-device")

    assert finding["status"] == status and words in finding["message"]


def test_planned_variable_wins_and_none_is_reported(reference):
    report = probe(reference, "--env", "GGML_VK_VISIBLE_DEVICES=0",
                   config={"Env": ["GGML_VK_VISIBLE_DEVICES=7", "TOKEN=secret"]})

    assert report.status("image.probe-device") == "pass"
    assert "secret" not in json.dumps(report)


@pytest.mark.parametrize("vulkan, cause", [
    ({"planned": offering(), "unfiltered": offering(RADEON)}, "hidden"),
    ({"planned": offering(RADEON, version="1.1.70")}, "old-loader")])
def test_driver_that_the_engine_cannot_use(reference, vulkan, cause):
    finding = probe(reference, vulkan=vulkan).rule("image.probe-vulkan")

    assert (finding["status"], finding["evidence"]["cause"]) == ("fail", cause)


@pytest.mark.parametrize("base, status", [(loaded(f"/app/{BASE}"), "fail"),
                                          (loaded(f"/usr/lib/{BASE}"), "warn"),
                                          (ABSENT, "unknown")])
def test_absent_backend(reference, base, status):
    finding = probe(reference, libraries={BASE: base, BACKEND: ABSENT}).rule("image.probe-backend")

    assert finding["status"] == status and "-DGGML_VULKAN=ON" in finding["fix"]["summary"]


def test_program_lacks_a_library(reference):
    program = {"name": "a", "path": "/a", "missing": ["libgomp.so.1"]}
    finding = probe(reference, engine={"program": program}).rule("image.probe-program")

    assert finding["status"] == "fail" and "libgomp.so.1" in finding["message"]


@pytest.mark.parametrize("answer, status", [
    (loaded(None), "pass"), (ABSENT, "fail"), (loaded(None, "espeak-ng-data: none"), "fail"),
    ({"crash": "Aborted"}, "fail")])
def test_espeak(reference, answer, status):
    report = probe(reference, "--engine", "inflect", libraries={ESPEAK: answer})

    assert f"library {ESPEAK}" in created(reference)
    assert report.status("image.probe-espeak") == status


def test_container_that_does_not_start_is_removed(reference):
    script = PODMAN.replace("start)", "init) echo 'Error: no room' >&2; exit 125 ;; start)")
    finding = probe(reference, podman=script).rule("image.probe")

    assert finding["status"] == "unknown" and "no room" in finding["message"]
    assert [line.split()[1] for line in reference.log("podman")[1:]] == [
        "image", "create", "init", "rm"]


def test_root_takes_the_groups_of_the_manager_and_leaves_its_own_variables(reference):
    reference.user("tts", groups=["render", "video"], manager_groups=["video"])
    reference.mkdir("/run/user/1500")
    reference.program("id")
    script = f'echo "as $(id -u) $(id -G) $HOME $XDG_RUNTIME_DIR $LANG." >>/.mock/log\n{PODMAN}'
    probe(reference, "--user", "tts", user="root", podman=script)

    assert set(reference.log("as ")) == {"as 1500 1500 44 /home/tts /run/user/1500 ."}


@pytest.mark.parametrize("user, cause", [("root", "no-session"), ("guest", "other-account")])
def test_podman_of_the_account_is_out_of_reach(reference, user, cause):
    reference.user("guest")
    finding = probe(reference, "--user", "tts", user=user).rule("image.probe")

    assert (finding["status"], finding["evidence"]["cause"]) == ("unknown", cause)
    assert finding["fix"] and reference.log("podman") == ["podman --version"]


def test_no_device_to_probe_with(reference):
    assert probe(reference, device="0000:99:00.0").status("image.probe") == "unknown"


@pytest.mark.parametrize("engine, newer, status, suited", [
    ("qwentts", "--codec-chunk-dur", "pass", None), ("qwentts", "", "fail", "qwentts-legacy"),
    ("qwentts", "--codec-chunk-dur --device", "pass", "qwentts"),
    ("qwentts-legacy", "", "pass", None), ("qwentts-legacy", "--device", "pass", "qwentts")])
def test_usage_text_of_an_image_whose_files_cannot_be_read(reference, engine, newer, status,
                                                           suited):
    finding = probe(reference, "--engine", engine,
                    options=usage(*newer.split())).rule("image.probe-usage")

    assert " option --device " in created(reference)
    assert finding["status"] == status
    assert f"--engine {suited}," in finding["fix"]["summary"] if suited else not finding["fix"]


def test_a_wrapper_script_holds_no_usage_text(reference):
    finding = probe(reference, options=dict.fromkeys(usage(), False)).rule("image.probe-usage")

    assert finding["status"] == "unknown" and finding["settled_by"].endswith("--help")


@pytest.mark.parametrize("args", [["--engine", "llama"], ["--exec", "serve --device 0"]])
def test_no_options_are_looked_for_where_no_profile_depends_on_them(reference, args):
    probe(reference, *args)

    assert " option " not in created(reference)


@pytest.mark.parametrize("version, advice", [("1.3.204", True), ("1.3.234", False)])
def test_an_old_loader_shows_every_driver(reference, version, advice):
    report = probe(reference, vulkan={"planned": offering(RADEON, LLVMPIPE, version=version)})

    assert report.returncode == 0
    assert bool(report.rule("image.probe-vulkan").get("advice")) == advice
