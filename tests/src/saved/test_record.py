"""NAME.deployment.json, --from and --diff."""

import json

import pytest

from hosts.results import validator

OPTIONS = ["--engine", "llama", "--device", "radeon", "--port", "9000", "--need", "2GiB",
           "--env", "A=b c", "--volume", "/srv/x:/x:ro", "--unit", "voice", "--after", "llm"]
SECRETS = ["--env", "HF_TOKEN=hunter2hunter2", "--env", "PROXY=http://me:hunter2@proxy",
           "--exec", "-m x --api-key hunter2 --token=hunter2"]


def generate(host, *args):
    result = host.run("generate", *args, user="tts")
    assert result.returncode == 0, result.stderr
    return result.stdout


def contents(host, folder="out"):
    return {file.name: file.read_bytes() for file in (host.directory / folder).iterdir()}


@pytest.fixture
def host(reference):
    reference.directory.chmod(0o777)
    reference.docker()
    reference.program("diff")
    return reference


@pytest.mark.parametrize("more", [[], SECRETS, ["--runtime", "docker", *SECRETS],
                                  ["--runtime", "none", "--entrypoint", "/bin/x", *SECRETS]])
def test_the_same_bytes_and_no_secret(host, more):
    generate(host, *OPTIONS, *more, "--output-dir", "out")
    first = contents(host)
    validator("deployment").validate(json.loads(first["voice.deployment.json"]))
    assert b"hunter2" not in first["voice.deployment.json"]

    assert not json.loads(generate(host, "--from", "out", "--json"))["changed"]
    generate(host, "--from", "out/voice.deployment.json", "--output-dir", "again")
    assert contents(host) == contents(host, "again") == first


def test_a_secret_that_is_nowhere_is_asked_for(host):
    generate(host, *OPTIONS, *SECRETS[:2], "--output-dir", "out")
    (host.directory / "out/voice.secrets.env").unlink()

    assert "give --env HF_TOKEN=VALUE" in host.run("generate", "--from", "out", user="tts").stderr
    assert host.check("--from", "out", user="tts")["plan"]["engine"] == "llama"
    generate(host, "--from", "out", "--env", "HF_TOKEN=new")


def test_what_changes_is_said_and_diff_writes_nothing(host):
    generate(host, *OPTIONS, "--output-dir", "out")
    before = contents(host)
    said = generate(host, "--from", "out", "--port", "9001", "--env", "A=d", "--env", "E=f",
                    "--diff")

    assert "+PublishPort=127.0.0.1:9001:9001" in said and "+Environment=E=f" in said
    assert "Changed: --port 9001, which was 9000" in said and "Dropped: --volume" not in said
    assert json.loads(generate(host, "--from", "out", "--port", "1234", "--diff",
                               "--json"))["changed"]
    assert "Nothing in out would change" in generate(host, "--from", "out", "--diff")
    assert contents(host) == before

    said = generate(host, *OPTIONS[:4], "--unit", "voice", "--output-dir", "out")
    assert "Dropped: --env 'A=b c'" in said and "Dropped: --port 9000" in said


def test_an_installed_unit_supplies_the_rest(host):
    unit = generate(host, *OPTIONS, "--print", "quadlet")
    host.write("/home/tts/.config/containers/systemd/voice.container", unit)
    plan = host.check("--unit", "voice", user="tts")["plan"]

    assert (plan["engine"], plan["device"], plan["need_bytes"]) == ("llama", host.igpu.id, 2 << 30)
    assert generate(host, "--unit", "voice", "--print", "quadlet") == unit
    assert host.check("--unit", "voice", "--device", "3090",
                      user="tts")["plan"]["backend"] == "cuda"


@pytest.mark.parametrize("content, said", [
    ("{", "json:1:"), ('{"schema_version": 2, "options": {}}', "a newer tts-preflight"),
    ('{"schema_version": 1, "options": {"engin": "x"}}', "engin"),
    ('{"schema_version": 1, "options": {"port": 0}}', "--port"),
    ('{"schema_version": 1, "options": {"unit": "../x"}}', "--unit")])
def test_a_bad_record(host, content, said):
    (host.directory / "a.deployment.json").write_text(content)
    result = host.run("check", "--from", "a.deployment.json")
    assert result.returncode == 2 and said in result.stderr and result.stderr.count("\n") == 1


def test_no_file_is_empty_and_an_earlier_one_goes(host):
    generate(host, *OPTIONS, "--output-dir", "out")
    generate(host, "--engine", "generic", "--device", "cpu", "--unit", "voice", "--output-dir",
             "out")
    assert "99-voice.rules" not in contents(host)

    generate(host, "--engine", "neutts-ryzenai", "--force", "--output-dir", "npu")
    assert "tts-engine-build.env" not in contents(host, "npu")
