"""Checks the properties of the test machine that the other tests in this directory rely on."""


def test_its_only_neighbor_is_itself(bare):
    links = bare.run("ip -brief link").stdout.splitlines()

    assert {line.split()[0] for line in links} == {"lo", "lan0@nowhere0", "nowhere0@lan0"}


def test_a_rootless_container_gets_the_accounts_own_ids(machine):
    said = machine.run("podman run --entrypoint cat localhost/engine /proc/self/uid_map", "tts")

    assert said.stdout.split() == ["0", "1000", "1", "1", "100000", "65536"]


def test_a_reboot_keeps_files_and_ends_processes(bare):
    bare.run("touch /etc/kept /home/tts/kept /run/lost; systemd-run --unit=lost sleep 1d")
    bare.reboot()

    bare.run("ls /etc/kept /home/tts/kept; test ! -e /run/lost; ! systemctl is-active lost")
