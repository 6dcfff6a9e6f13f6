from hosts import SOURCE
from hosts.example import example


def test_example_is_current(tmp_path):
    shipped = (SOURCE / "examples/reference-host.json").read_text()

    assert shipped == example(tmp_path), "run: make example"
