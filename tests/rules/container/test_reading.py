"""Tests that units are found and parsed in the same way as by the real Quadlet generator."""

import os

import pytest

import rigs

from hosts.written import KEEP, LINK, audit, save, troubles, unit

HOME = "/home/tts/.config/containers/systemd"
GOOD = unit(KEEP, f"AddDevice={LINK}")
WRONG = unit(KEEP, "AddDevice=/dev/dri/renderD128")

UNITS = {
    "repeats": unit("AddDevice=/dev/a /dev/b", "AddDevice=/dev/c:/dev/d:rw"),
    "reset": unit("AddDevice=/dev/a", "PodmanArgs=--device /dev/p", "AddDevice=",
                  "AddDevice=/dev/b"),
    "joined": unit("AddDevice=/dev/a \\", "# no", "", "; no", "   /dev/b\\", "  c"),
    "swallowed": unit("AddDevice=/dev/a \\  ", "Exec=x"),
    "comment": unit("# AddDevice=/dev/a \\", "AddDevice=/dev/b # trailing"),
    "spaced": unit("\t AddDevice \t= /dev/a\u00a0", "\u00a0AddDevice=/dev/b  "),
    "crlf": unit("AddDevice=/dev/a \\", "/dev/b").replace("\n", "\r\n"),
    "unended": unit() + "AddDevice=/dev/a \\",
    "quoted": unit("AddDevice=\"/dev/a b\" '/dev/c' /dev/\"d\"e /dev/f\\:g",
                   "AddDevice=/dev/lost \"/dev/open", "AddDevice=/dev/h \"\" /dev/lost"),
    "escaped": unit(r'PodmanArgs=--device=/dev/a\x20b --device "/dev/\143\u00e9" "--device=/dev/o',
                    r"PodmanArgs=--device /dev/lost\q"),
    "sections": unit("AddDevice=/dev/a", "[Service]", "AddDevice=/dev/lost", "[Container]  ",
                     "AddDevice=/dev/b"),
    "optional": unit("AddDevice=-/dev/null -/dev/absent -%h/gpu -nvidia.com/gpu=all"),
    "others": unit("AddDevice=nvidia.com/gpu=all %h/gpu", "Volume=/dev/dri:/dev/dri:ro",
                   "Mount=type=bind,source=/dev/kfd,dst=/dev/kfd", "PodmanArgs=-v /dev/x:/dev/x"),
    "a-b": unit("AddDevice=/dev/lost"),
    "t@one": unit("AddDevice=/dev/a"),
}
DROPINS = {
    "a-b.container.d/10.conf": "[Container]\nAddDevice=\nAddDevice=/dev/own\n",
    "a-b.container.d/30.conf": "[Container]\nAddDevice=/dev/lost\nnonsense\n",
    "a-b.container.d/40.txt": "[Container]\nAddDevice=/dev/lost\n",
    "a-.container.d/10.conf": "[Container]\nAddDevice=/dev/lost\n",
    "a-.container.d/20.conf": "[Container]\r\nAddDevice=/dev/prefix\r\n",
    "t@.container.d/10.conf": "[Container]\nAddDevice=/dev/template\n",
    "container.d/90.conf": "[Container]\nPodmanArgs=--device=/dev/all\n",
}


def passed_by_generator(service):
    words = [part for word in rigs.exec_start(service)
             for part in (word.split("=", 1) if word.startswith("--") else [word])]
    names = {"--device": "device", "-v": "volume", "--mount": "mount"}
    return sorted((names[word], value) for word, value in zip(words, words[1:]) if word in names)


def test_the_devices_are_those_that_the_real_generator_passes(reference):
    for name, content in {**{f"{n}.container": c for n, c in UNITS.items()}, **DROPINS}.items():
        save(reference, f"units/{name}", content)
    services = ("\n" + rigs.quadlet(reference.directory / "units").stdout).split("\n---")[1:]
    theirs = {s.split(".service---")[0]: passed_by_generator(s) for s in services}
    ours = {os.path.basename(f["file"]).removesuffix(".container"):
            sorted((p["option"], p["value"]) for p in f["passes"])
            for f in reference.report("audit", "units", user="tts")["files"]}

    assert set(theirs) == set(UNITS)
    assert ours == theirs


@pytest.mark.parametrize("content, rule, line", [
    ("\ufeff" + GOOD, "unit.syntax", 1),
    ("Image=x\n" + GOOD, "unit.syntax", 1),
    (GOOD + "  --init\n", "unit.syntax", 5),
    (GOOD + "Group=5\n", "unit.syntax", 5),
    (GOOD.replace("Image=", "#"), "unit.syntax", None),
    (GOOD + "Device=/dev/kfd\n", "unit.keys", 5),
    (GOOD + "Restart=always\n", "unit.keys", 5),
    (GOOD + "Memory=4g\n", "unit.keys", 5),
])
def test_what_the_real_generator_refuses_fails(linked, content, rule, line):
    assert troubles(audit(linked, content)) == {rule: ("fail", line)}
    assert "ExecStart=" not in rigs.quadlet(linked.directory).stdout


@pytest.mark.parametrize("line", ["AddDevice=/dev/kfd # for HIP", 'AddDevice="/dev/kfd',
                                  r"PodmanArgs=--label a=\q", "[Service]\nAddDevice=/dev/kfd"])
def test_a_line_that_does_not_do_what_it_says_fails(linked, line):
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == {
        "unit.syntax": ("fail", 5 + line.count("\n"))}


@pytest.mark.parametrize("line, since, old, new", [
    ("Pod=speech.pod", "5.0", "4.9.3", "5.0.0"), ("Memory=4g", "5.5", "5.4.2", "5.8.2")])
def test_a_key_needs_its_podman(linked, line, since, old, new):
    save(linked, "speech.pod", "[Pod]\n")
    linked.podman(old)
    report = audit(linked, f"{GOOD}{line}\n")
    assert troubles(report) == {"unit.keys": ("fail", 5)}
    assert f"needs Podman {since}" in report.rule("unit.keys")["message"]

    linked.podman(new)
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == {}
    assert troubles(audit(linked, f"{GOOD}{line}\n", "--skip", "podman"))["unit.keys"] == (
        "unknown", 5)


def test_a_dropin_mends_a_unit_only_from_podman_5(linked):
    dropin = save(linked, "tts.container.d/gpu.conf",
                  f"[Container]\nAddDevice=\nAddDevice={LINK}\n")
    report = audit(linked, WRONG)
    assert troubles(report) == {}
    assert [report.rule("unit.device")[key] for key in ("file", "line")] == [dropin, 3]
    assert linked.report("audit", dropin, user="tts")["findings"] == report["findings"]

    linked.podman("4.9.3")
    report = audit(linked, WRONG)
    assert troubles(report) == {"unit.keys": ("fail", None), "unit.device": ("fail", 4)}
    assert report.rule("unit.keys")["file"] == dropin


def audited(report):
    return [f["file"] for f in report["files"]]


def test_with_no_operand_the_installed_units_with_an_accelerator_are_audited(linked):
    for path, content in {
        f"{HOME}/tts.container": GOOD,
        f"{HOME}/web.container": unit("Volume=/dev:/dev", "Nonsense=1", image="localhost/web"),
        f"{HOME}/more/llm.container": unit("AddDevice=nvidia.com/gpu=0", image="localhost/llm"),
        "/etc/containers/systemd/users/tts.container": WRONG,
        "/etc/containers/systemd/users/1500/late.container": WRONG,
        "/etc/containers/systemd/users/late.container.d/a.conf":
            f"[Container]\nAddDevice=\nAddDevice={LINK}\n",
        "/etc/containers/systemd/users/1501/other.container": WRONG,
        "/etc/containers/systemd/system.container": WRONG,
    }.items():
        linked.write(path, content)
    report = linked.report("audit", "--device", "igpu", user="tts")

    assert audited(report) == [f"{HOME}/tts.container", f"{HOME}/more/llm.container",
                               "/etc/containers/systemd/users/1500/late.container"]
    assert troubles(report) == {}
    assert audited(linked.report("audit")) == ["/etc/containers/systemd/system.container"]
    assert audited(linked.report("audit", "--unit", "web", user="tts")) == [f"{HOME}/web.container"]


def test_a_units_place_says_whose_it_is(linked):
    linked.write(f"{HOME}/tts.container", unit(f"AddDevice={LINK}"))

    assert troubles(linked.report("audit", HOME)) == {"access.node": ("fail", 3)}
    assert troubles(linked.report("audit", "--rootful", HOME)) == {}


def test_no_installed_unit_is_said_so_and_a_closed_folder_is_unknown(linked):
    result = linked.run("audit", user="tts")
    assert result.returncode == 3 and "no installed unit of user tts" in result.stdout

    linked.mkdir(HOME, mode=0o700)
    report = linked.report("audit", "--strict", user="tts")
    assert (troubles(report), report.returncode) == ({"unit.syntax": ("unknown", None)}, 1)


def test_a_file_is_read_once_and_known_by_its_content(linked):
    save(linked, "install.sh", "#!/bin/sh\n")
    report = audit(linked, WRONG, "./draft", "install.sh", name="draft")

    assert audited(report) == ["draft"]
    assert troubles(report) == {"unit.device": ("fail", 4)}


def test_text_from_a_file_cannot_drive_the_terminal(linked):
    save(linked, "tts.container", unit("AddDevice=/dev/gpu\033[2J").encode() + b"K\xff=1\n")
    result = linked.run("audit", "tts.container", user="tts")

    assert result.returncode == 1 and r"\x1b[2J" in result.stdout and r"K\xff" in result.stdout


@pytest.mark.parametrize("args, cause", [
    (["absent.container"], "No such file"),
    (["notes"], "not a Quadlet"),
    (["empty"], "no Quadlet"),
    (["huge.container"], "limit of 1 MiB"),
    (["wide.container"], "NUL"),
    (["pipe.container"], "not a regular file"),
    (["/dev/zero"], "not a regular file"),
    (["--unit", "absent"], "no absent.container is installed"),
    (["--census", "notes"], "give the files"),
    (["Containerfile", "--target", "run"], 'no stage "run"'),
    (["Containerfile", "--build-arg", "X"], "NAME=VALUE"),
])
def test_unusable_input_gets_one_line(host, args, cause):
    save(host, "notes", "Dear diary\n")
    save(host, "Containerfile", "FROM scratch\n")
    save(host, "huge.container", GOOD + "#" * (1 << 20))
    save(host, "wide.container", GOOD.encode("utf-16"))
    os.mkfifo(host.directory / "pipe.container")
    os.mkdir(host.directory / "empty")
    result = host.run("audit", *args)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize("link, args", [
    ("a.container", ["--user", "tts"]), ("a.container", [HOME]),
    ("tts.container.d/a.conf", ["--user", "tts"])])
def test_root_reads_for_an_account_only_what_that_could(linked, link, args):
    linked.write(f"{HOME}/tts.container", GOOD)
    linked.link(f"{HOME}/{link}", linked.write("/etc/secret", GOOD + "Hunter2=1\n"))
    assert "Hunter2" in linked.run("audit", *args).stdout

    linked.path("/etc/secret").chmod(0o600)
    result = linked.run("audit", *args)
    assert "Hunter2" not in result.stdout + result.stderr
    assert "Permission denied" in result.stdout + result.stderr
