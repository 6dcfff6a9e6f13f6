"""Runs try on broken real engines: it must name each cause, and the printed fix must work."""

import json
import shlex
from dataclasses import dataclass

import pytest

from .breakages import BREAKAGES, PIP, VOICE, Stage

pytestmark = pytest.mark.xdist_group("breakages")

VOICES = f"cp /srv/shared/voices/voices/{VOICE}.* data; chmod 644 data/*"


@dataclass
class Expected:
    """The expected finding. A fix that is a Dockerfile line or a command is run as printed.

    A fix in prose must contain the text `advice`; host, image and replace then carry it out.
    """

    rule: str
    cause: str
    advice: str = ""
    host: str = ""
    image: str = ""
    replace: tuple = ("", "")  # (old, new), applied to the options and the arguments


EXPECTED = {
    "system-library": Expected("log.library", "libexpat.so.1 is not installed"),
    "bundled-library": Expected("log.library", "is missing its file libscipy_openblas"),
    "extension-cut-short": Expected("log.library", "of onnxruntime 1.23.2 is damaged"),
    "wheel-for-another-python": Expected("log.package", "onnxruntime 1.23.2 is installed, but"),
    "wheel-for-another-processor": Expected("log.library", "different CPU architecture"),
    "library-of-the-standard-library": Expected("log.library", "libsqlite3.so.0"),
    "extension-for-another-torch": Expected(
        "log.library", "torchaudio 2.5.1 was built for a different PyTorch", "or remove the latter",
        host="rm -r data/packages; sed -i /torchaudio/d serve.py"),

    "crlf-through-sh": Expected("unit.entrypoint", "end in CR LF"),
    "crlf-mounted": Expected("unit.entrypoint", "end in CR LF"),
    "crlf-read-by-bash": Expected("unit.entrypoint", "end in CR LF"),
    "not-executable": Expected("unit.entrypoint", "is not executable"),
    "no-interpreter-line": Expected("unit.entrypoint", "has no #! line"),
    "interpreter-missing": Expected("unit.entrypoint", "/usr/local/bin/bash, which does not exist"),
    "mount-hides-the-script": Expected("unit.entrypoint", "in the image, which", "somewhere else",
                                       replace=(":/usr/src", ":/src")),
    "program-not-in-path": Expected(
        "runtime.start", "no program wyoming-piper", "correct the entry point",
        replace=("wyoming-piper", "/usr/src/.venv/bin/wyoming-piper")),

    "numpy-too-new": Expected("log.package", "onnxruntime 1.17.3 was built for NumPy 1"),
    "dependency-too-old": Expected("log.package", "and 1.5.4 is installed"),
    "dependency-missing": Expected("log.package", "needs sentence-stream"),
    "dependency-too-new": Expected("log.package", "flask 2.2.2 does not work with werkzeug"),
    "extra-missing": Expected("log.package", 'its extra "http"'),
    "checkpoint-refused": Expected(
        "log.package", "PyTorch refuses a checkpoint", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1",
        replace=("-e ", "-e TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1 -e ")),

    "folder-closed": Expected("log.path", "belongs to uid 0, with mode 0700"),
    "voice-unreadable": Expected("log.path", "belongs to uid 0, with mode 0600"),
    "voice-without-its-settings": Expected("log.path", "is incomplete", "put that file", VOICES),
    "voice-cut-short": Expected("model.file", "cut off", "download it again", VOICES),
    "settings-are-a-directory": Expected("log.path", "a directory, but should be a file",
                                         "put the file there", f"rmdir data/*.json; {VOICES}"),
    "link-leaves-the-mount": Expected("log.path", "a symlink to", "replace the link with a copy",
                                      "cp --remove-destination *.json data"),
    "disk-full": Expected("log.path", "disk that holds /tmp", "larger disk",
                          "mount -o remount,size=64m tmp"),
    "read-only-root": Expected("log.path", "no writable temporary", "tmpfs or a volume at /tmp",
                               replace=("--read-only", "--read-only --tmpfs /tmp")),
    "download-fails": Expected("log.download", "no working network", "data directory", VOICES),
    "espeak-data-missing": Expected(
        "log.path", "espeak-ng-data", "reinstall the package that provides it: piper-tts",
        image=f"{PIP} install --force-reinstall --no-deps piper-tts"),
    "model-folder-incomplete": Expected(
        "log.path", "directory is incomplete", "download the model",
        "rm -r data/base; cp -r /srv/shared/whisper/model data/base"),
    "cache-not-writable": Expected("log.path", "the user 1234 may not write /data/cache"),

    "compute-type": Expected("log.setting", "compute type", "to auto", replace=("float16", "auto")),
    "address-of-another-host": Expected("log.setting", "none of its network interfaces",
                                        "listen on 0.0.0.0", replace=("192.0.2.77", "0.0.0.0")),
    "misspelt-option": Expected("log.start", "--lenght-scale", "correct that argument",
                                replace=("lenght", "length")),
}


@pytest.fixture
def machine(rigs_machine):
    return rigs_machine


def try_stage(stage):
    said = stage.run(f"""
        tts-preflight try --json --runs 1 --max-rtf 1000 --timeout 60 {stage.breakage.engine} \\
            --command {shlex.quote(stage.line())}""", check=False)
    assert said.stdout, said.stderr
    return said.returncode, json.loads(said.stdout)


def repair(stage, finding, expected):
    fix = finding["fix"]
    if expected.advice:
        assert expected.advice in str([fix, finding.get("alternatives")])
        stage.run(expected.host)
        if expected.image:
            stage.change_image(expected.image)
        stage.options = stage.options.replace(*expected.replace)
        stage.arguments = stage.arguments.replace(*expected.replace)
    elif fix.get("line"):
        stage.change_image(fix["line"].removeprefix("RUN "))
    else:
        assert fix["commands"]
        stage.run("\n".join(fix["commands"]))


@pytest.mark.parametrize("breakage", BREAKAGES, ids=lambda breakage: breakage.name)
def test_the_cause_is_named_and_the_fix_repairs_it(machine, breakage):
    stage, expected = Stage(machine, breakage), EXPECTED[breakage.name]

    status, report = try_stage(stage)
    named = [finding for finding in report["findings"]
             if finding["rule"] == expected.rule and expected.cause in finding["message"]]
    assert status == 1 and named, report["findings"]
    repair(stage, named[0], expected)

    status, report = try_stage(stage)
    answers = {key: found["answer"] for key, found in report["services"][0]["questions"].items()}
    stage.remove()
    # Whisper is a speech-to-text server, so whether it speaks is unknown.
    assert answers.pop("speaks") == ("open" if report["trial"]["other_api"] else "yes"), report
    assert set(answers.values()) == {"yes"}, report["findings"]
