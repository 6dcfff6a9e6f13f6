"""Tests the checks of a container's published ports.

All hosts are constructed, but they share the real machine's network addresses.
"""

import pytest

from hosts.written import KEEP, LINK, audit, troubles, unit

GOOD = unit(KEEP, f"AddDevice={LINK}")
FAILS = {"unit.ports": ("fail", 5)}


def check(host, *args, user="tts"):
    return host.check("--user", "tts", "--device", "igpu", "--port", 9000, *args, user=user)


@pytest.mark.parametrize("port, address, protocol, taken", [
    (9000, "127.0.0.1", "tcp", True), (9000, "0.0.0.0", "tcp", True), (9000, "::", "tcp", True),
    (9000, "::ffff:127.0.0.1", "tcp", True), (9001, "127.0.0.1", "tcp", False),
    (9000, "127.0.0.2", "tcp", False), (9000, "::1", "tcp", False),
    (9000, "127.0.0.1", "udp", False)])
@pytest.mark.parametrize("args", [[], ["--network", "host"], ["--no-container"]])
def test_another_program_has_the_port(linked, args, port, address, protocol, taken):
    linked.process("nginx", unit="nginx.service").listen(port, address, protocol)

    assert check(linked, *args).rules("fail") == ({"unit.ports"} if taken else set())


def test_the_holder_is_named_where_it_can_be_seen_and_the_gate_is_not_stopped(linked):
    linked.process("nginx", unit="nginx.service").listen(9000)

    assert "nginx of nginx.service" in check(linked, user="root").rule("unit.ports")["message"]
    assert "uid 0" in check(linked).rule("unit.ports")["message"]
    assert check(linked, "--gate").returncode == 0


def test_the_units_own_engine_may_have_it(linked):
    linked.process("rootlessport", user="tts", unit="tts-engine.service").listen(9000)

    assert check(linked).returncode == 0
    assert check(linked, "--unit", "second").rules("fail") == {"unit.ports"}
    assert linked.check("--rootful", "--port", 9000).rules("fail") == {"unit.ports"}


@pytest.mark.parametrize("installed, status", [(9000, None), (9001, "fail")])
def test_a_helper_that_hides_its_sockets_is_known_by_the_installed_unit(linked, installed, status):
    linked.process("pasta", user="tts", unit="tts-engine.service").listen(9000, hidden=True)
    linked.write("/home/tts/.config/containers/systemd/tts-engine.container",
                 unit(f"PublishPort={installed}:80"))

    assert check(linked).status("unit.ports") == status


@pytest.mark.parametrize("line, expected", [
    ("PublishPort=9000:80", FAILS),
    ("PublishPort=8999-9001:80-82", FAILS),
    ("PodmanArgs=-p 127.0.0.1:9000:80", FAILS),
    ("Exec=--port 9000\nNetwork=host", FAILS),
    ("PublishPort=80:80", FAILS),
    ("PublishPort=192.0.2.77:9001:80", FAILS),
    ("PublishPort=localhost:9001:80", FAILS),
    ("PublishPort=70000:80", FAILS),
    ("PublishPort=9001:9000", {}),
    ("PublishPort=9000", {}),
    ("PublishPort=9000:80/udp", {}),
    ("Exec=--port 9000", {}),
])
def test_the_ports_of_a_unit(linked, line, expected):
    linked.process("nginx", unit="nginx.service").listen(9000)

    assert troubles(audit(linked, f"{GOOD}{line}\n")) == expected


def test_a_low_port_is_roots_unless_the_host_says_otherwise(linked):
    content = GOOD + "PublishPort=80:80\n"
    assert troubles(audit(linked, content, user="root")) == {}

    linked.write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "80\n")
    assert troubles(audit(linked, content)) == {}


@pytest.mark.parametrize("program, status", [("docker-proxy", "unknown"), ("nginx", "fail")])
def test_a_container_that_starts_during_the_audit_may_be_the_services_own(host, program, status):
    host.docker()
    host.process(program).listen(8080)
    report = host.report("audit", "--rule", "unit.ports", "--command",
                         "docker run --name voice -p 127.0.0.1:8080:8080 localhost/voice")

    assert report.status("unit.ports") == status
