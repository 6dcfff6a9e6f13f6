"""What generate writes, and when it writes nothing."""

import os
import re
import subprocess

import pytest

import models
from hosts import SOURCE, reference_host, run

EXAMPLE = SOURCE / "examples/reference-host.json"
NAMES = {"tts-engine.container", "99-tts-engine.rules", "tts-engine-build.env", "install.sh",
         "tts-engine.deployment.json"}


def contents(directory):
    return {file.name: file.read_text() for file in directory.iterdir()}


def example(directory, *args):
    return run("generate", "--census", EXAMPLE, "--device", "igpu", "--output-dir", directory,
               *args)


def printed(host, part, *args):
    result = host.run("generate", "--user", "tts", "--device", "igpu", "--print", part, *args)
    assert result.returncode == 0, result.stderr
    return [line for line in result.stdout.splitlines() if line and not line.startswith("#")]


@pytest.mark.parametrize("device", ["igpu", "nvidia"])
def test_the_same_bytes_in_either_node_order_and_from_a_census(tmp_path, device):
    written = []
    for order in (("nvidia", "amdgpu"), ("amdgpu", "nvidia")):
        host = reference_host(tmp_path / order[0], order)
        host.run("generate", "--user", "tts", "--device", device, "--output-dir", "live")
        run("generate", "--census", "-", "--device", device,
            "--output-dir", host.directory / "saved",
            input=host.run("census", "--json", "--user", "tts").stdout)
        written += [contents(host.directory / name) for name in ("live", "saved")]

    assert set(written[0]) == NAMES - ({"99-tts-engine.rules"} if device == "nvidia" else set())
    assert all(files == written[0] for files in written)
    assert not re.search(r"renderD\d|card\d|nvidia\d", "".join(written[0].values()))


def test_placeholders_are_marked_and_warned_of(tmp_path):
    assert "placeholder" in example(tmp_path / "a").stderr
    assert "Volume=/EDIT-ME/" in contents(tmp_path / "a")["tts-engine.container"]
    talker, codec = models.qwentts(tmp_path)
    assert example(tmp_path / "b", "--model", talker, "--model", codec).stderr == ""
    assert "EDIT-ME" not in "".join(contents(tmp_path / "b").values())


def test_never_guesses_among_several_devices(tmp_path):
    result = run("generate", "--census", EXAMPLE, "--output-dir", tmp_path / "out")

    assert result.returncode == 2 and "0000:01:00.0" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("args", [["--need", "24GiB"], ["--device", "0000:07:00.0"],
                                  ["--engine", "zonos2"]])
def test_an_impossible_plan_needs_force(tmp_path, args):
    refused = example(tmp_path / "out", *args)

    assert refused.returncode == 1 and "FAIL" in refused.stderr
    assert not (tmp_path / "out").exists()
    assert example(tmp_path / "out", *args, "--force").returncode == 0
    assert "KERNELS==" in contents(tmp_path / "out")["99-tts-engine.rules"]


@pytest.mark.parametrize("args", [
    ["--exec", "a 'b\nc'"], ["--exec", "a ; b"], ["--exec", "a '' b"], ["--exec", "a 'b"],
    ["--env", "A=1\n[Service]"], ["--env", "A"], ["--volume", "/a:b:/c"], ["--volume", "/a:/b:/c"],
    ["--volume", "/a:/b\\"], ["--unit", "a/b"], ["--unit", ".."], ["--image", "a b"],
    ["--network", "a\nb"], ["--after", "a b"], ["--self-path", "relative"],
    ["--self-path", "/a$b"], ["--base", "alpine"], ["--base", "debian\nRUN x"],
    ["--model", "/a:b/talker.gguf"], ["--port", "65536"],
])
def test_what_cannot_be_written_safely_is_refused(tmp_path, args):
    result = example(tmp_path / "out", "--force", *args)

    assert result.returncode == 2 and result.stderr.splitlines()[-1].startswith("tts-preflight: ")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", sorted(NAMES - {"tts-engine.deployment.json"}))
def test_an_edited_file_is_kept_unless_forced(tmp_path, name):
    example(tmp_path)
    assert example(tmp_path, "--port", "9000").returncode == 0
    (tmp_path / name).write_text((tmp_path / name).read_text() + "# mine\n")
    before = contents(tmp_path)
    refused = example(tmp_path, "--port", "9001")

    assert refused.returncode == 2 and name in refused.stderr
    assert contents(tmp_path) == before
    assert example(tmp_path, "--port", "9001", "--force").returncode == 0
    assert "# mine" not in contents(tmp_path)[name]


def test_another_units_install_script_is_kept(tmp_path):
    example(tmp_path)

    assert "another unit" in example(tmp_path, "--unit", "second").stderr
    assert set(contents(tmp_path)) == NAMES


def test_all_files_or_none(tmp_path):
    (tmp_path / "install.sh").mkdir()

    assert example(tmp_path, "--force").returncode == 2
    assert [file.name for file in tmp_path.iterdir()] == ["install.sh"]


def write_census(path):
    return run("census", "--census", EXAMPLE, "--output", path)


def test_a_replaced_file_keeps_its_owner_and_permissions(tmp_path):
    def permissions():
        return subprocess.run(["getfacl", "-np", *files], capture_output=True, check=True).stdout

    example(tmp_path)
    write_census(tmp_path / "census")
    files = sorted(tmp_path.iterdir())
    assert {file.stat().st_uid for file in files} == {0}
    for file in files:
        os.chown(file, 1500, 1600)
    subprocess.run(["setfacl", "-m", "u:1700:rw,o::-", *files], check=True)
    before = permissions()

    assert example(tmp_path, "--port", "9000").returncode == 0
    assert write_census(tmp_path / "census").returncode == 0
    assert permissions() == before and "9000" in contents(tmp_path)["tts-engine.container"]


@pytest.mark.parametrize("present", [True, False], ids=["present", "absent"])
def test_a_link_stays_and_its_target_is_written(tmp_path, present):
    out, kept = tmp_path / "out", tmp_path / "kept"
    example(out)
    write_census(out / "census")
    kept.mkdir()
    for name in ("tts-engine.container", "census"):
        (out / name).rename(kept / name)
        (tmp_path / name).symlink_to(f"kept/{name}")
        (out / name).symlink_to(f"../{name}")
        if not present:
            (kept / name).unlink()

    assert example(out, "--port", "9000").returncode == 0
    assert write_census(out / "census").returncode == 0
    assert (out / "tts-engine.container").is_symlink() and (out / "census").is_symlink()
    assert "9000" in contents(kept)["tts-engine.container"] and contents(kept)["census"]


@pytest.mark.parametrize("target", ["link", "absent/file"])
def test_a_link_that_cannot_be_followed_is_an_error(tmp_path, target):
    (tmp_path / "link").symlink_to(target)

    assert write_census(tmp_path / "link").returncode == 2
    assert os.listdir(tmp_path) == ["link"] and os.readlink(tmp_path / "link") == target


def test_even_force_replaces_only_regular_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "tts-engine.container").symlink_to("pipe")
    refused = example(tmp_path, "--force")

    assert refused.returncode == 2 and "not a regular file" in refused.stderr
    assert (tmp_path / "pipe").is_fifo() and len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("edited", [False, True])
def test_another_engines_configuration_is_removed_unless_edited(tmp_path, edited):
    example(tmp_path, "--engine", "inflect")
    with (tmp_path / "tts-engine.json").open("a") as config:
        config.write("\n" * edited)

    assert example(tmp_path, "--engine", "llama").returncode == 0
    assert set(contents(tmp_path)) - NAMES == ({"tts-engine.json"} if edited else set())


def test_what_the_files_mend_does_not_stop_them(reference):
    reference.user("tts", linger=False)

    assert printed(reference, "devices") == ["AddDevice=/dev/tts_engine_gpu",
                                             "GroupAdd=keep-groups"]


@pytest.mark.parametrize("node, access, grant, groups", [
    ({}, "auto", "", True),
    ({"mode": 0o666}, "auto", "", False),
    ({"mode": 0o666}, "group", "", True),
    ({"mode": 0o600, "group": "root"}, "auto", "setfacl -m u:tts:rw,g:tts:rw $devnode", False),
    ({"mode": 0o600, "group": "root"}, "group", 'GROUP="render", MODE="0660"', True),
    ({"tags": ["uaccess"]}, "acl", "setfacl -m u:tts:rw,g:tts:rw $devnode", False),
    ({}, "world", 'MODE="0666"', False),
    ({"mode": 0o666, "properties": {"TTS_PREFLIGHT_ACCESS": "world"}},
     "auto", 'MODE="0666"', False),
])
def test_access_changes_the_least(reference, node, access, grant, groups):
    reference.igpu.render.set(**node)
    (rule,) = printed(reference, "udev", "--access", access)
    match, rest = rule.split(', TAG+="systemd"')

    assert match == ('ACTION!="remove", SUBSYSTEM=="drm", KERNEL=="renderD*", '
                     'KERNELS=="0000:c5:00.0", DRIVERS=="amdgpu", SYMLINK+="tts_engine_gpu"')
    assert grant in rest and bool(rest) == bool(grant) and "uaccess" not in rest
    assert ("GroupAdd=keep-groups" in printed(reference, "devices", "--access", access)) == groups


def test_nvidia_goes_by_uuid_and_needs_no_rule(reference):
    assert printed(reference, "devices", "--device", "nvidia") == \
        [f"AddDevice=nvidia.com/gpu={reference.dgpu.uuid}"]
    assert printed(reference, "udev", "--device", "nvidia") == []


def test_xdna_gets_its_node_memlock_and_xrt(reference):
    args = "--engine", "generic", "--device", "npu"

    assert set(printed(reference, "dropin", *args)) >= {
        "AddDevice=/dev/tts_engine_npu", "LimitMEMLOCK=infinity", "Ulimit=memlock=-1:-1",
        "Volume=/opt/xilinx/xrt:/opt/xilinx/xrt:ro", "After=dev-tts_engine_npu.device"}
    assert 'KERNEL=="accel*", KERNELS=="0000:c6:00.1"' in printed(reference, "udev", *args)[0]


@pytest.mark.parametrize("line, named", [
    ("PodmanArgs=--init --device /dev/dri/renderD128", "--device=/dev/dri/renderD128"),
    ("PodmanArgs=--group-add video", "--group-add=video"),
    ("PodmanArgs=--privileged", "--privileged"),
    ("Volume=/dev/dri:/dev/dri", "Volume=/dev/dri:/dev/dri"),
    ("AddDevice=/dev/dri/renderD128", None),
    ("PodmanArgs=--device /dev/snd", None),
    ("PodmanArgs=--device /dev/snd --group-add keep-groups", "--group-add=keep-groups"),
    ("GroupAdd=keep-groups", None),
])
def test_the_dropin_names_the_line_that_must_go(reference, line, named):
    path = "/home/tts/.config/containers/systemd/own.container"
    reference.write(path, f"[Container]\nImage=localhost/own\n{line}\n")
    result = reference.run("generate", "--user", "tts", "--device", "igpu", "--unit", "own",
                           "--print", "dropin")

    assert re.findall("# Remove: (.*)", result.stdout) == [f"{path}:3: {named}"] * bool(named)
    assert (f"{path}:3" in result.stderr) == bool(named)


def test_before_quadlet_it_says_so(reference):
    reference.podman("4.3.1")

    result = reference.run("generate", "--device", "igpu", "--print", "quadlet")
    assert "no Quadlet" in result.stderr


def test_the_users_own_additions(reference, tmp_path):
    unit = printed(reference, "quadlet", "--volume", "./voices:/voices:ro", "--volume", "cache:/c",
                   "--env", "A=b c", "--after", "llm", "--network", "host", "--port", "9000",
                   "--self-path", "/opt/my tools/tts-preflight", "--unit", "speech.service")

    assert set(unit) >= {f"Volume={tmp_path}/voices:/voices:ro", "Volume=cache:/c", "Network=host",
                         'Environment="A=b c"', "After=llm.service", "AddDevice=/dev/speech_gpu"}
    assert any("--host 127.0.0.1 --port 9000" in line for line in unit)
    assert any(line.startswith('ExecStartPre="/opt/my tools/tts-preflight" ') for line in unit)
    assert not any(line.startswith("PublishPort") for line in unit)
