"""The real pip and uv, on local indexes of empty wheels that have the real packages' metadata."""

import json
import re
import shlex
import shutil
import subprocess
import zipfile

TORCH_INDEX, PYPI = "https://download.pytorch.org/whl", "https://pypi.org/simple"
RELEASES = ("2.4.0 2.4.1 2.5.0 2.5.1 2.6.0 2.7.0 2.7.1 2.8.0 2.9.0 2.9.1 2.10.0 2.11.0 2.12.1 "
            "2.14.1 2.16.0").split()
# The first and the last minor release that each of PyTorch's indexes has.
FLAVORS = {"cpu": (4, 16), "cu121": (4, 5), "cu124": (4, 6), "cu126": (6, 14), "cu128": (7, 11),
           "rocm6.4": (8, 9)}
PACKAGES = {
    ("numpy", "2.0.0"): [],
    ("transformers", "5.2.0"): [],
    ("kokoro", "0.9.4"): ["torch"],
    ("chatterbox_tts", "0.1.7"): ['torch==2.6.0; python_version < "3.14"',
                                  'torchaudio==2.6.0; python_version < "3.14"',
                                  "transformers==5.2.0"],
    ("coqui_tts", "0.27.2"): ["torch<2.9,>=2.1", "torchaudio<2.9,>=2.1.0"],
    ("coqui_tts", "0.28.0"): ["torch>=2.2; extra == 'cuda'", "torchaudio>=2.2.0; extra == 'cuda'"],
}

# A build backend that needs no other package, so that "pip install ." works on these indexes.
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import tomllib, zipfile
def build_wheel(directory, *_, **__):
    project = tomllib.load(open("pyproject.toml", "rb"))["project"]
    lines = [f"Requires-Dist: {r}" for r in project["dependencies"]]
    for extra, requirements in project.get("optional-dependencies", {}).items():
        lines += [f"Provides-Extra: {extra}"]
        lines += [f"Requires-Dist: {r}; extra == '{extra}'" for r in requirements]
    with zipfile.ZipFile(f"{directory}/server-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("server-1.dist-info/METADATA",
                       "\\n".join(["Metadata-Version: 2.1", "Name: server", "Version: 1", *lines]))
        wheel.writestr("server-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("server-1.dist-info/RECORD", "")
    return "server-1-py3-none-any.whl"
build_editable = build_wheel
"""

# Importing pip takes longer than these installs do, so one process imports it and forks for each.
PIP_SERVER = """
import json, os, sys
import pip._internal.commands.install, pip._internal.resolution.resolvelib.resolver
from pip._internal.cli.main import main
for line in sys.stdin:
    argv, env, cwd = json.loads(line)
    if not (child := os.fork()):
        os.chdir(cwd)
        os.environ.update(env)
        for fd in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), fd)
        os._exit(main(argv))
    print(os.waitpid(child, 0)[1], flush=True)
"""


def minor(release):
    return int(release.split(".")[1])


def releases_of(flavor):
    first, last = FLAVORS[flavor] if flavor else (0, 99)
    return [release for release in RELEASES if first <= minor(release) <= last]


def torchvision_for(release):
    return f"0.{minor(release) + 15}.{release.split('.')[2]}"


def publish(index, name, version, requirements):
    folder = index / name.replace("_", "-")
    folder.mkdir(parents=True, exist_ok=True)
    file, info = f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / file, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", "\n".join([
            "Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: cuda",
            *(f"Requires-Dist: {requirement}" for requirement in requirements), ""]))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{info}/{name},,\n"
                                                 for name in ("METADATA", "WHEEL", "RECORD")))
    with open(folder / "index.html", "a") as page:
        page.write(f'<a href="{file.replace("+", "%2B")}">{file}</a>\n')


def publish_all(root):
    for flavor in [None, *FLAVORS]:
        index, local = (root / "whl" / flavor, f"+{flavor}") if flavor else (root / "pypi", "")
        publish(index, "numpy", "2.0.0", [])
        for release in releases_of(flavor):
            publish(index, "torch", release + local, [])
            if minor(release) <= 10:
                publish(index, "torchaudio", release + local, [f"torch=={release}"])
            if minor(release) <= 13:
                publish(index, "torchvision", torchvision_for(release) + local,
                        [f"torch=={release}"])
        if "2.11.0" in releases_of(flavor):
            publish(index, "torchaudio", "2.11.0" + local, [])
        if "2.14.1" in releases_of(flavor):
            publish(index, "torchaudio", "2.11.1" + local, ["torch>=2.11"])
            publish(index, "torchvision", "0.29.1" + local, ["torch>=2.14.0"])
    for (name, version), requirements in PACKAGES.items():
        if name != "numpy":
            publish(root / "pypi", name, version, requirements)


class Installers:
    """Runs the commands of a recipe in an empty virtual environment. Every index is a directory."""

    def __init__(self, rig, root):
        self.rig, self.root = rig, root
        self.project, self.home, self.venv = root / "project", root / "home", root / "venv"
        publish_all(root)
        (root / "tools").mkdir()
        (root / "tools/pip").symlink_to(next(rig.glob("lib/python3.*/site-packages/pip")))
        subprocess.run([rig / "bin/python", "-m", "venv", "--without-pip", self.venv], check=True)
        self.packages = next(self.venv.glob("lib/python3.*/site-packages"))
        self.env = {"HOME": self.home, "PATH": self.venv / "bin", "VIRTUAL_ENV": self.venv,
                    "UV_PROJECT_ENVIRONMENT": self.venv, "UV_OFFLINE": "1",
                    "UV_CACHE_DIR": root / "cache", "UV_NO_SYSTEM_CONFIG": "1",
                    "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_CACHE_DIR": "1"}
        self.pip = subprocess.Popen([self.venv / "bin/python", "-c", PIP_SERVER], text=True,
                                    env={**self.env, "PYTHONPATH": root / "tools"},
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self):
        self.pip.communicate()

    def local(self, text):
        return text.replace(TORCH_INDEX, f"file://{self.root}/whl").replace(
            PYPI, f"file://{self.root}/pypi")

    def public(self, text):
        """Replace the local index locations in a lock file with the real indexes' URLs."""
        text = re.sub(r'registry = "[^"]*/whl', f'registry = "{TORCH_INDEX}', text)
        return re.sub(r'registry = "[^"]*/pypi"', f'registry = "{PYPI}"', text)

    def reset(self, files):
        for folder in self.project, self.home, self.packages:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for name, content in {**files, "backend.py": BACKEND}.items():
            (self.project / name).write_text(self.local(content))
        # Configure the local PyPI at the lowest precedence, so that any setting in a recipe
        # overrides it. The empty values override the machine's own configuration.
        (self.home / ".pip").mkdir()
        (self.home / ".pip/pip.conf").write_text(self.local(
            f"[global]\nindex-url = {PYPI}\nextra-index-url =\nfind-links =\n"))
        (self.home / ".config/uv").mkdir(parents=True)

    def run(self, command, env):
        """Returns whether the command succeeded."""
        program, *argv = shlex.split(self.local(command))
        env = {name: self.local(value) for name, value in env.items()}
        if program == "pip":
            print(json.dumps([argv, env, str(self.project)]), file=self.pip.stdin, flush=True)
            return self.pip.stdout.readline() == "0\n"

        # In uv, a configured default would outrank the --index-url of a requirements file.
        has_own = any(re.search("^--index-url", (self.project / word).read_text(), re.MULTILINE)
                      for word in argv if word.endswith(".txt"))
        (self.home / ".config/uv/uv.toml").write_text(
            "" if has_own else self.local(f'index-url = "{PYPI}"\n'))
        return subprocess.run([self.rig / "bin/uv", *argv], env={**self.env, **env},
                              cwd=self.project, capture_output=True).returncode == 0

    def torch(self):
        """The installed version, such as "2.6.0+cu124", or None."""
        found = [path.name[len("torch-"):-len(".dist-info")]
                 for path in self.packages.glob("torch-*.dist-info")]
        assert len(found) <= 1
        return found[0] if found else None
