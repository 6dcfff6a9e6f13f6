"""Helpers to install and inspect a deployment under Podman, Docker or plain systemd."""

import shlex

from rigs.standin import UNITS, answer

# A wrapper around tts-preflight, for the stand-in engine, which cannot produce speech. Its verify
# exits with the value of the engine's environment variable VERDICT. Its try always exits with 3, as
# if there were no room for a second copy.
TRUSTING = "/opt/trusting/tts-preflight"
TRUSTING_SCRIPT = r"""#!/bin/sh
case "$*" in
try*) exit 3 ;;
verify*--help | [!v]*) exec /usr/local/bin/tts-preflight "$@" ;;
esac
until report=$(curl -sfm 10 http://127.0.0.1:8080); do sleep 0.05; done
exit "$(echo "$report" | sed -n 's/.*"VERDICT":"\([0-9]\)".*/\1/p' | grep . || echo 5)"
"""


class Service:
    """A deployed service. Under Podman it is rootless and belongs to tts; otherwise to root."""

    def __init__(self, machine, runtime, name="tts-engine"):
        self.machine, self.runtime, self.name = machine, runtime, name
        self.directory = f"/tmp/{runtime}-{name}"
        if runtime == "podman":
            self.owner, self.manager, self.places = "tts", "systemctl --user", UNITS
            self.definition = f"{UNITS}/{name}.container"
        else:
            self.owner, self.manager = "root", "systemctl"
            self.places = "/etc/systemd/system /etc/tts-preflight"
            self.definition = (f"/etc/tts-preflight/{name}/compose.yaml" if runtime == "docker" else
                               f"/etc/systemd/system/{name}.service")

    def run(self, script, **options):
        return self.machine.run(script, self.owner, **options)

    def generate(self, *options, **run_options):
        words = ["--runtime", self.runtime, "--unit", self.name, "--output-dir", self.directory,
                 *["--rootful"] * (self.owner == "root"), *options]
        return self.run(f"tts-preflight generate {shlex.join(words)}", **run_options)

    def generate_standin(self, *options, arguments=(), **run_options):
        program = (["--entrypoint", "/srv/image/bin/engine"] if self.runtime == "none" else
                   ["--image", "localhost/engine"])
        return self.generate("--engine", "generic", "--backend", "cpu", "--need", "1MiB", *program,
                             "--port", "8080", "--exec", shlex.join(["--port", "8080", *arguments]),
                             "--env", "ENGINE_ON_CPU=1", "--self-path", TRUSTING, *options,
                             **run_options)

    def install(self, options="", status=0):
        """Runs install.sh, asserts the expected exit status, and returns all its output."""
        __tracebackhide__ = True
        said = self.run(f"{self.directory}/install.sh {options} 2>&1", check=False)
        if said.returncode != status:
            raise self.machine.error(f"exit status {said.returncode}, not {status}", said)
        return said.stdout

    def remove(self):
        self.run(f"""
            [ ! -e {self.directory}/install.sh ] || {self.directory}/install.sh --undo --force
            rm -rf {self.directory}""")

    def property(self, name):
        return self.run(f"{self.manager} show -P {name} {self.name}").stdout.strip()

    def invocation(self):
        """Returns an id that changes whenever the service restarts."""
        return self.property("InvocationID")

    def report(self):
        """Returns the stand-in engine's description of the environment that it runs in."""
        return answer(self.machine, 8080)

    def files(self):
        """The mode, path and checksum of every file where the deployment is installed."""
        return self.run(f"""
            find {self.places} -path '*{self.name}*' ! -type d -printf '%m ' \\
                -exec md5sum {{}} \\; 2>/dev/null | sort -k 3""").stdout
