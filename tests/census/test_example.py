from hosts import SOURCE, run
from hosts.example import example

EXAMPLE = SOURCE / "examples/reference-host.json"


def test_example_is_current(tmp_path):
    assert EXAMPLE.read_text() == example(tmp_path), "run: make example"


def test_example_prints_as_the_live_host_does(reference):
    assert run("census", "--census", EXAMPLE).stdout == reference.run("census", user="tts").stdout
