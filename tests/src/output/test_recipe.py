"""Tests the fleet workflow, in which one machine generates files from another's census."""

from hosts import run


def test_files_from_a_census_are_those_that_the_host_would_write(reference, tmp_path):
    args = ("--device", "igpu", "--need", "4GiB", "--output-dir")
    census = reference.run("census", "--json", "--user", "tts", "--wake").stdout

    assert reference.run("generate", "--user", "tts", *args, "there").returncode == 0
    assert run("generate", "--census", "-", *args, tmp_path / "deploy/here",
               input=census).returncode == 0
    there, here = ({file.name: file.read_text() for file in (tmp_path / name).iterdir()}
                   for name in ("there", "deploy/here"))
    assert "tts-engine.container" in here
    assert here == there
