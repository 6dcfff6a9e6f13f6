"""Secrets reach the engine, and no other account can read them once they are installed."""

import pytest

from release.interface import RECORDINGS

pytestmark = [pytest.mark.xdist_group("standin"),
              pytest.mark.parametrize("runtime", ["podman", "docker", "none"])]

ODD = """ "b" 'c' $HOME ${USER} 100% %h \\n #x é"""
TOKEN, KEY = f"hf_plantedToken{ODD}", f"sk-plantedKey{ODD}"
PLANTED = ["plantedToken", "plantedKey"]
# These are in the stored deployments of release 0.2.0.
OLD_TOKEN, OLD_KEY = "hf_madeUpTokenOfRelease020", "sk-made-up-key-of-release-020"


def generate(service, token, key, verdict, *options):
    service.generate_standin("--env", f"HF_TOKEN={token}", "--env", f"VERDICT={verdict}", *options,
                             arguments=["--api-key", key])


def received(service):
    report = service.report()
    return report["env"]["HF_TOKEN"], report["argv"][report["argv"].index("--api-key") + 1]


def files_that_leak(service, secrets):
    """Returns the files with a secret that user `other` can read, given access to tts's home."""
    service.machine.run("mkdir -p .config/containers; chmod o+rx . .config .config/containers",
                        "tts")
    found = service.machine.run("grep -rlsF -D skip -f - /etc /home /run /tmp /var/lib/tts-*",
                                "other", check=False, input="\n".join(secrets).encode())
    return found.stdout.split()


def assert_private(service, secrets):
    shown = service.machine.run(f"systemctl show {service.name}; systemctl cat {service.name}",
                                "other", check=False).stdout
    assert not [secret for secret in secrets if secret in shown]
    assert not files_that_leak(service, secrets)


def test_they_reach_the_engine_and_no_one_else(service):
    generate(service, TOKEN, KEY, 0)
    said = service.install("--start")
    assert received(service) == (TOKEN, KEY)
    assert_private(service, PLANTED)

    # install.sh must correct the mode even though the content is unchanged.
    installed, running = service.files(), service.invocation()
    service.run(f"find {service.places} -path '*{service.name}*' -type f -exec chmod 644 {{}} +")
    said += service.install("--start")
    assert (service.files(), service.invocation()) == (installed, running)

    generate(service, "hf_secondToken", "sk-secondKey", 5)
    said += service.install()
    assert_private(service, PLANTED)
    said += service.install("--start", status=1)
    assert (received(service), service.files()) == ((TOKEN, KEY), installed)
    assert not [secret for secret in [*PLANTED, "secondToken", "secondKey"] if secret in said]


def test_they_are_hidden_in_the_log_of_an_engine_that_dies(service):
    service.generate_standin("--env", "HF_TOKEN=plantedToken", "--entrypoint", "/bin/sh",
                             "--exec", "-c 'echo denied:; printenv HF_TOKEN; sleep 1; exit 1'")
    said = service.install("--start", status=1)

    assert "denied:" in said and "plantedToken" not in said


def test_installing_over_release_020_closes_its_leak(service, runtime):
    old = f"/root/{runtime}-0.2.0"
    service.machine.put(RECORDINGS / f"0.2.0/generated/secrets-{runtime}", old)
    # Run the old release's install.sh again over an edited file, which leaves a backup. Its service
    # is unchanged, except for the settings that make verify pass.
    service.machine.run(f"""
        cd {old}; sh install.sh; echo '# edited' >>{service.definition}
        sed -i 's/TOKENIZERS_PARALLELISM=false/VERDICT=0/' *.service *.container *.yaml || true
        sed -i 's/^Environment=VERDICT=0/& ENGINE_ON_CPU=1/' *.service || true
        sh install.sh --force""")
    service.run(f"{service.manager} start {service.name}")
    assert received(service) == (OLD_TOKEN, OLD_KEY)
    assert service.definition in files_that_leak(service, [OLD_TOKEN])

    generate(service, OLD_TOKEN, OLD_KEY, 5)
    assert service.install("--start", status=1).endswith("is running, and speaks.\n")
    assert service.report()["env"]["VERDICT"] == "0"
    # The secrets may remain only in /run, in systemd's own copy of the restored unit.
    assert not [file for file in files_that_leak(service, [OLD_TOKEN, OLD_KEY])
                if not file.startswith("/run/")]

    generate(service, OLD_TOKEN, OLD_KEY, 0, "--env", "UPGRADED=yes")
    assert "Restarting" in service.install("--start")
    assert received(service) == (OLD_TOKEN, OLD_KEY) and "UPGRADED" in service.report()["env"]
    assert_private(service, [OLD_TOKEN, OLD_KEY])
    if runtime == "docker":
        assert service.run("docker compose ls --all --quiet").stdout == "tts-preflight-tts-engine\n"
    service.run(f"rm {service.definition}.backup")
