from hosts import EXAMPLE
from hosts.example import example


def test_example_is_current(tmp_path):
    assert EXAMPLE.read_text() == example(tmp_path), "run: make example"
