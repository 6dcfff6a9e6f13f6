"""Tests units that Quadlet does not convert to a service, or that Podman then rejects.

All hosts are constructed.
"""

import pytest

import rigs
from hosts.written import KEEP, LINK, audit, save, troubles, unit

HOME = "/home/tts/.config/containers/systemd"
GENERATOR = "/usr/lib/systemd/system-generators/podman-system-generator"
GOOD = unit(KEEP, f"AddDevice={LINK}")


def has_service(host, version="5.8.2"):
    return "---tts.service---" in rigs.quadlet(host.directory, version=version).stdout


@pytest.mark.parametrize("refused, accepted", [
    ("[Service]\nType=simple", "[Service]\nType=oneshot"),
    ("[Service]\nKillMode=none", "[Service]\nKillMode=control-group"),
    ("Rootfs=/tmp", "Rootfs="),
    ("ReloadCmd=true\nReloadSignal=HUP", "ReloadSignal=HUP"),
    ("ExposeHostPort=http", "ExposeHostPort=80-90/udp"),
    ("Mount=type=bind,target=/t", "Mount=type=tmpfs,target=/t"),
    ("RemapUsers=all", "RemapUsers=keep-id"),
    ("UserNS=keep-id\nRemapUsers=keep-id", "UserNS=keep-id"),
    ("RemapUsers=keep-id\nRemapUid=1 2", "RemapUsers=keep-id\nRemapUid=1"),
    ("[Quadlet]\nDependencies=false", "[Quadlet]\nDefaultDependencies=false"),
])
def test_values_that_quadlet_refuses(linked, refused, accepted):
    linked.podman("5.8.2")
    (found,) = troubles(audit(linked, f"{GOOD}{refused}\n")).values()
    assert found == ("fail", 5 + refused.count("\n")) and not has_service(linked)

    assert not audit(linked, f"{GOOD}{accepted}\n").rules("fail") and has_service(linked)


@pytest.mark.parametrize("line, name, content", [
    ("Pod=x.pod", "x.pod", "[Pod]"),
    ("Network=x.network:alias=a", "x.network", "[Network]"),
    ("Network=x.container", "x.container", unit()),
    ("Volume=x.volume:/v", "x.volume", "[Volume]"),
    ("Mount=type=volume,src=x.volume,dst=/v", "x.volume", "[Volume]"),
    ("Image=x.build", "x.build", "[Build]\nImageTag=localhost/x\nFile=/Containerfile"),
    ("Image=x.image", "x.image", "[Image]\nImage=localhost/x"),
    ("[Unit]\nAfter=x.container", "x.container", unit()),
])
def test_a_file_that_the_unit_names_is_beside_it_or_installed(linked, line, name, content):
    linked.podman("5.8.2")
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == {
        "unit.references": ("fail", 5 + line.count("\n"))}
    assert not has_service(linked)

    linked.write(f"{HOME}/more/{name}", content)
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == {}

    linked.remove(f"{HOME}/more")
    save(linked, name, content)
    assert troubles(audit(linked, f"{GOOD}{line}\n")) == {} and has_service(linked)


@pytest.mark.parametrize("line, status", [
    ("Image=localhost/qwentts # note", "fail"),
    ("PublishPort=8080:8080 # note", "fail"),
    ("Volume=/tmp:/v # note", "fail"),
    ("ReadOnly=true # note", "fail"),
    ('Image="localhost/qwentts', "fail"),
    (r"Exec=a\qb", "fail"),
    (r"Environment=A=a\qb", "fail"),
    ("Image=localhost/qwen tts", "fail"),
    ("ContainerName=my voice", "fail"),
    ("ContainerName=%N-1", None),
    ("Image=example.org:5000/a_b/c:1.2@sha256:ab", None),
    ("Exec=--port 80 \\\nReadOnly=true", "warn"),
    ("Exec=--port 80 \\\n  --model=a", None),
    ("Environment=A=b # note", "warn"),
    ('Environment="A=b # c"', None),
    ("Label=colour=#fff", None),
    (r"Exec=a\\qb 'c # d'", None),
])
def test_values_that_do_not_say_what_was_meant(linked, line, status):
    linked.podman("5.8.2")

    assert troubles(audit(linked, f"{GOOD}{line}\n")) == (
        {"unit.syntax": (status, 5)} if status else {})


def test_the_packaged_units_of_users_are_not_roots(linked):
    linked.podman("6.0.0")
    for folder in ("users", "users/1500", "users/1501"):
        linked.write(f"/usr/share/containers/systemd/{folder}/{folder[-1]}.container", GOOD)

    assert [f["file"][-11:] for f in linked.report("audit", user="tts")["files"]] == [
        "s.container", "0.container"]
    assert linked.report("audit")["files"] == []


class TestTheHostsOwnGenerator:
    """Uses the real generator of Podman 5.8.2, on a host whose Podman reports another version."""

    @pytest.fixture
    def host(self, linked):
        linked.bind(rigs.newer_quadlet(), GENERATOR)
        linked.library("libpthread.so.0")
        return linked

    @pytest.mark.parametrize("user", ["tts", "root"])
    def test_it_is_believed_over_our_tables(self, host, user):
        newer = audit(host, GOOD + "Memory=4g\n", "--user", "tts", user=user)
        assert troubles(newer) == {} and newer.status("unit.generator") == "pass"

        stricter = audit(host, GOOD + "[Unit]\nAfter=x.pod\n", "--user", "tts", user=user)
        assert troubles(stricter) == {"unit.generator": ("fail", None)}
        assert "x.pod" in stricter.rule("unit.generator")["message"]
        assert list(host.path("/tmp").glob("tts-preflight*")) == []

    def test_it_sees_the_drop_ins_and_neighbors_of_a_draft(self, host):
        save(host, "x.pod", "[Pod]\n")
        save(host, "tts.container.d/a.conf", "[Unit]\nAfter=x.pod\n")
        assert audit(host, GOOD).status("unit.generator") == "pass"

        save(host, "tts.container.d/a.conf", "[Unit]\nAfter=y.pod\n")
        assert audit(host, GOOD).status("unit.generator") == "fail"

    def test_a_fault_that_our_rules_name_is_told_once(self, host):
        assert troubles(audit(host, GOOD + "Nonsense=1\n")) == {"unit.keys": ("fail", 5)}

    def test_a_neighbor_that_cannot_be_parsed_takes_the_unit_with_it(self, host):
        host.write(f"{HOME}/tts.container", GOOD)
        assert host.report("audit", user="tts").status("unit.generator") == "pass"

        host.write(f"{HOME}/web.container", "nonsense\n")
        finding = host.report("audit", user="tts").rule("unit.generator")
        assert finding["status"] == "fail" and "web.container" in finding["message"]

    def test_a_crash_is_no_acceptance(self, linked):
        """The 5.4.2 generator crashes like this if any unit has a bind mount with no source."""
        linked.script(GENERATOR, "echo 'panic: runtime error' >&2; exit 2")

        assert troubles(audit(linked, GOOD)) == {"unit.generator": ("fail", None)}

    def test_it_is_not_asked_with_podman_skipped(self, host):
        assert audit(host, GOOD, "--skip", "podman").all("unit.generator") == []
