"""--listen: where the engine's port is published."""

import pytest


def generate(host, *args):
    return host.run("generate", "--print", "quadlet", "--engine", "piper", "--user", "tts", *args)


@pytest.mark.parametrize("given, published, exposed", [
    ([], "127.0.0.1", False),
    (["--listen", "localhost"], "127.0.0.1", False),
    (["--listen", "127.0.0.2"], "127.0.0.2", False),
    (["--listen", "[0:0::1]"], "[::1]", False),
    (["--listen", "0.0.0.0"], "0.0.0.0", True),
    (["--listen", "::"], "[::]", True),
])
def test_only_loopback_goes_without_a_warning(reference, given, published, exposed):
    result = generate(reference, *given)

    assert f"\nPublishPort={published}:10200:10200\n" in result.stdout
    assert ["no authentication" in line for line in result.stderr.splitlines()] == [True] * exposed


@pytest.mark.parametrize("given, address", [([], "127.0.0.1"),
                                            (["--listen", "0.0.0.0"], "0.0.0.0")])
def test_on_the_hosts_network_the_engine_itself_binds_it(reference, given, address):
    result = generate(reference, "--network", "host", *given)

    assert f"--uri tcp://{address}:10200" in result.stdout and "PublishPort" not in result.stdout


@pytest.mark.parametrize("args", [["--listen", "kitchen"], ["--listen", "192.0.2.1:80"],
                                  ["--listen", "192.0.2.1\nExec=x"],
                                  ["--listen", "0.0.0.0", "--network", "none"]])
def test_what_is_no_address_is_refused(reference, args):
    result = generate(reference, *args)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "--listen" in result.stderr
