"""Tests that the PyTorch build that audit predicts is the one that real pip or uv installs.

TTS_RECIPES sets the number of generated recipes that must build, and TTS_SEED their seed.
"""

import collections
import json
import os
import random

import pytest

import rigs

from .installers import (BUILD_SYSTEM, FLAVORS, PYPI, TORCH_INDEX, Installers, minor, releases_of,
                         torchvision_for)

COUNT, SEED = int(os.environ.get("TTS_RECIPES", 30)), int(os.environ.get("TTS_SEED", 1))
CPU, CU121, CU128 = (f"{TORCH_INDEX}/{flavor}" for flavor in ("cpu", "cu121", "cu128"))

Recipe = collections.namedtuple("Recipe", "commands env files locked", defaults=({}, {}, False))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    installers = Installers(rigs.path("installers"), tmp_path_factory.mktemp("installers"))
    yield installers
    installers.close()


def project(dependencies, more=""):
    return {"pyproject.toml": f'{BUILD_SYSTEM}[project]\nname = "server"\nversion = "1"\n'
                              f'requires-python = "==3.12.*"\n'
                              f"dependencies = {json.dumps(dependencies)}\n{more}"}


class Generator(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def torch(self, flavor):
        release = self.choice(releases_of(flavor if self.chance(0.8) else None))
        return self.choice(["torch", "torch", f"torch=={release}", f"torch=={release}",
                            f"torch=={release}", f"torch=={release}+{flavor}", f"torch~={release}",
                            f"torch<={release}", f"torch>=2.4,<2.{minor(release) + 1}",
                            f"torch==2.{minor(release)}.*", f"torch>={release}"])

    def requirements(self, flavor):
        release = self.choice([r for r in releases_of(flavor) if minor(r) <= 10])
        others = ["torchaudio", "torchaudio", "torchvision", f"torchaudio=={release}", "numpy",
                  f"torchvision=={torchvision_for(release)}", "torchaudio<2.9", "kokoro", "kokoro",
                  "torchaudio==2.11.1", "chatterbox-tts", "coqui-tts", "coqui-tts[cuda]",
                  "coqui-tts==0.27.2"]
        chosen = self.sample(others, self.choice([0, 1, 1, 2]))
        if not chosen or self.chance(0.65):
            chosen.insert(0 if self.chance(0.8) else len(chosen), self.torch(flavor))
        return chosen

    def indexes(self, flavor, uv):
        """Return a random list of (index option, URL) pairs."""
        main = self.choice(["--index-url", "--default-index"]) if uv else "--index-url"
        extra = self.choice(["--extra-index-url", "--index"]) if uv else "--extra-index-url"
        own, other = f"{TORCH_INDEX}/{flavor}", f"{TORCH_INDEX}/{self.choice(list(FLAVORS))}"
        return self.choice([[], [], [(main, own)], [(extra, own)], [(extra, own)],
                            [(main, own), (extra, PYPI)], [(extra, own), (main, other)],
                            [(extra, own), ("--extra-index-url", other)]])

    def install(self, tool, number, env, files):
        flavor, uv = self.choice(list(FLAVORS)), tool != "pip"
        words, lines = [], []
        for option, url in self.indexes(flavor, uv):
            place = self.choice(["command", "command", "file", "variable"])
            if place == "variable":
                env[("UV" if uv else "PIP") + option[1:].upper().replace("-", "_")] = url
            elif place == "file" and option.endswith("-url"):
                lines.append(f"{option} {url}")
            else:
                words.append(f"{option} {url}")
        requirements = self.requirements(flavor)
        if self.chance(0.12) and "pyproject.toml" not in files:
            files.update(self.project(flavor, uv))
            words.append(self.choice([".", "'.[gpu]'", "-e '.[gpu]'"]))
        elif lines or self.chance(0.3):
            lines += requirements
            if self.chance(0.2):
                lines.append('torch==2.4.0; sys_platform == "darwin" or python_version < "3.9"')
        else:
            words += [f"'{requirement}'" for requirement in requirements]
        if lines:
            files[f"r{number}.txt"] = "\n".join(lines) + "\n"
            words.append(f"-r r{number}.txt")
        if self.chance(0.12):
            files[f"c{number}.txt"] = self.torch(flavor) + "\n"
            words.append(f"{self.choice(['-c', '--override']) if uv else '-c'} c{number}.txt")
        if self.chance(0.25):
            words.append(self.choice(["-U", "--force-reinstall", "--no-deps"]))
        if uv and self.chance(0.25):
            words.append("--index-strategy unsafe-" + self.choice(["best-match", "first-match"]))
        return f"{tool} install {' '.join(words)}"

    def project(self, flavor, uv):
        other = self.choice(list(FLAVORS))
        conflicts = uv and self.chance(0.5)
        more = f'[project.optional-dependencies]\ngpu = ["{self.torch(flavor)}"]\n'
        more += f'cpu = ["{self.torch(other) if conflicts else "torch"}"]\n'
        if self.chance(0.15):
            more += f'[dependency-groups]\ndev = ["{self.torch(flavor)}"]\n'
        more += "[tool.uv]\n"
        if conflicts:
            more += 'conflicts = [[{ extra = "gpu" }, { extra = "cpu" }]]\n'
        if self.chance(0.25):
            kind = self.choice(["override", "constraint"])
            more += f'{kind}-dependencies = ["{self.torch(flavor)}"]\n'
        if self.chance(0.6):
            more += "sources.torch = " + (
                '[{ index = "a", extra = "gpu" }, { index = "b", extra = "cpu" }]\n' if conflicts
                else self.choice(['{ index = "a" }\n',
                                  """[{ index = "a", marker = "sys_platform == 'linux'" }]\n"""]))
        for name, each in ("a", flavor), ("b", other):
            more += f'[[tool.uv.index]]\nname = "{name}"\nurl = "{TORCH_INDEX}/{each}"\n'
            more += "explicit = true\n" if self.chance(0.75) else ""
        return project(self.choice([["numpy"], ["kokoro"], self.requirements(flavor)]), more)

    def recipe(self):
        env, files, commands = {}, {}, []
        kind = self.choice(["pip", "pip", "uv pip", "uv pip", "sync"])
        if kind == "sync":
            locked = self.chance(0.5)
            options = [self.choice(["--extra gpu", "--extra gpu", "--extra cpu", ""]),
                       self.choice(["", "--no-dev"]), self.choice(["", "--frozen"]) * locked]
            return Recipe([f"uv sync --no-install-project {' '.join(options)}"], env,
                          self.project(self.choice(list(FLAVORS)), True), locked)
        for number in range(self.choice([1, 2, 2, 3])):
            if number and self.chance(0.1):
                commands.append("pip uninstall -y torch" if kind == "pip" else
                                "uv pip uninstall torch")
            commands.append(self.install(kind, number, env, files))
        return Recipe(commands, env, files)


def build(real, recipe):
    """Runs a recipe for real. Returns its files, with any lock file, or None if it fails."""
    files = dict(recipe.files)
    real.reset(files)
    if recipe.locked:
        if not real.run("uv lock", recipe.env):
            return None
        files["uv.lock"] = real.public((real.project / "uv.lock").read_text())
    return files if all(real.run(command, recipe.env) for command in recipe.commands) else None


def reading(sites, recipe, files):
    """Return the recipe's image.framework finding, or None if audit sees no framework in it."""
    report = sites.dockerfile("sm_86", "WORKDIR /app", "COPY . .",
                              *(f"ENV {name}={value}" for name, value in recipe.env.items()),
                              *(f"RUN {command}" for command in recipe.commands),
                              beside=files, args=["--backend", "cuda"])
    return report.rule("image.framework") if report.status("image.framework") else None


def flavor_of(version):
    release, _, local = version.partition("+")
    on_pypi = {4: "cu121", 5: "cu124", 6: "cu124", 7: "cu126", 8: "cu128", 9: "cu128", 10: "cu128"}
    return local or on_pypi.get(minor(release), "cu13")


def compare(finding, installed):
    """Compare a finding with what was installed. Returns "same", "different" or "open" (unknown).
    """
    if not finding:
        return "different" if installed else "same"
    if finding["message"].startswith("the version of torch is not pinned"):
        return "same" if installed == releases_of(None)[-1] else "different"
    if finding["status"] == "unknown":
        return "open"
    flavor, version = finding["evidence"]["flavor"], finding["evidence"]["version"]
    version = version or releases_of(flavor if flavor in FLAVORS else None)[-1]
    agrees = (installed and flavor.startswith(flavor_of(installed))
              and installed.partition("+")[0] == version)
    return "same" if agrees else "different"


def test_generated_recipes(sites, real):
    generator, outcomes, different = Generator(SEED), collections.Counter(), []
    while outcomes.total() < COUNT:
        recipe = generator.recipe()
        if (files := build(real, recipe)) is None:
            continue
        finding = reading(sites, recipe, files)
        outcome = compare(finding, real.torch())
        outcomes[outcome] += 1
        if outcome == "different":
            different.append(f"{recipe}\n  gets {real.torch()}: {finding and finding['message']}")
    print(dict(outcomes))
    assert not different, "\n".join(different)
    assert outcomes["same"] >= 0.8 * COUNT


@pytest.mark.parametrize("recipe, expected", [
    (Recipe(["uv pip install torch==2.8.0"], {"UV_INDEX": CPU}), "2.8.0+cpu"),
    (Recipe(["uv pip install torch==2.8.0"], {"UV_DEFAULT_INDEX": CPU}), "2.8.0+cpu"),
    (Recipe(["uv sync --no-install-project"],
            files=project(["torch==2.8.0"], f'[[tool.uv.index]]\nurl = "{CPU}"\n')), "2.8.0+cpu"),
    (Recipe([f"uv pip install torch==2.8.0 --extra-index-url {CPU} -i {CU128}"]), "2.8.0+cpu"),
    (Recipe([f"uv pip install torch==2.8.0 --extra-index-url {CU128} --extra-index-url {CPU}"]),
     "2.8.0+cu128"),
    (Recipe([f"uv pip install torch==2.8.0 -i {CPU} --extra-index-url {PYPI}"]), "2.8.0"),
    (Recipe([f"uv pip install torch --index {CU121} --index-strategy unsafe-best-match"]),
     "2.16.0"),
    (Recipe([f"pip install torch==2.8.0 -i {CPU} --extra-index-url {CU128}"]), "2.8.0+cu128"),
    (Recipe([f"pip install torch==2.8.0 -i {CU128} --extra-index-url {CPU}"]), "2.8.0+cu128"),
    (Recipe([f"pip install torch -i {CU121} --extra-index-url {PYPI}"]), "2.16.0"),
    (Recipe([f"pip install torch --extra-index-url {TORCH_INDEX}/cu126"]), "2.16.0"),
    (Recipe([f"pip install torch==2.6.0 --extra-index-url {CU128}"]), "2.6.0"),
    (Recipe([f"pip config set global.index-url {CPU}", "pip install torch==2.8.0"]), "2.8.0+cpu"),
    (Recipe([f"pip install torch==2.8.0 -i {CU128}", "pip install chatterbox-tts"]), "2.6.0"),
    (Recipe(["pip install torch==2.12.1 torchaudio==2.11.1"]), "2.12.1"),
    (Recipe(["pip install coqui-tts"]), None),
])
def test_recipes_that_are_easily_misread(sites, real, recipe, expected):
    files = build(real, recipe)

    assert files is not None and real.torch() == expected
    assert compare(reading(sites, recipe, files), expected) == "same"
