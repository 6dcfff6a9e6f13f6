import contextlib
import os
import pty
import subprocess

import pytest

from hosts import PLAIN_PROGRAM, PROGRAM, SOURCE

SCRIPT = """
. "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_tts_preflight "$1" "${@: -1}" "${@: -2:1}"
printf '%s\n' "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize("words, expected", [
    (["c"], ["check", "census"]),
    (["--nee"], ["--need"]),
    (["census", "--red"], ["--redact"]),
    (["diff", "--dev"], []),
    (["diff", ""], []),
    (["--format", "p"], ["prometheus"]),
    (["check", "--backend", "=", "h"], ["hip", "hexagon"]),
    (["generate", "--print", "d"], ["devices", "dropin"]),
    (["generate", "--engine", "gen"], ["generic"]),
    (["generate", "--engine", "pi"], ["piper-http", "piper"]),
    (["generate", "--lis"], ["--listen"]),
    (["generate", "--listen", "0"], ["0.0.0.0"]),
    (["verify", "--ca"], ["--ca-file"]),
    (["verify", "--ca-file", ""], []),
    (["verify", "--transcriber"], ["--transcriber", "--transcriber-model", "--transcriber-language",
                                   "--transcriber-key-file"]),
    (["check", "--device", "ig"], ["igpu"]),
    (["check", "--user", "roo"], ["root"]),
    (["check", "--census", ""], []),
    (["check", "--wake", "--stri"], ["--strict"]),
    (["explain", "memory.fi"], ["memory.fit"]),
])
def test_bash(words, expected):
    result = subprocess.run(["bash", "-c", SCRIPT, SOURCE / "contrib/completion.bash", PROGRAM,
                             *words], capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (expected, "")


# Ctrl-X saves the line that is being edited, and exits.
ZSHRC = """
fpath=($ZDOTDIR $fpath)
autoload -U compinit; compinit -u
save() { print -r -- $BUFFER >line; kill -KILL $$ }
zle -N save; bindkey -e; bindkey '^X' save; bindkey -r -p '^X'
"""


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """A directory with both generated completions."""
    directory = tmp_path_factory.mktemp("completion")
    for shell, name in (("zsh", "_tts-preflight"), ("fish", "tts-preflight.fish")):
        (directory / name).write_bytes(
            subprocess.check_output([SOURCE / "scripts/completion.sh", shell, PLAIN_PROGRAM]))
    (directory / ".zshrc").write_text(ZSHRC)
    return directory


def complete_in_zsh(directory, line, **options):
    terminal, shell_side = pty.openpty()
    with subprocess.Popen(["zsh", "--no-globalrcs", "-i"], stdin=shell_side, stdout=shell_side,
                          stderr=shell_side, start_new_session=True, **options):
        os.close(shell_side)
        os.write(terminal, f"{line}\t\x18".encode())
        with contextlib.suppress(OSError):
            while os.read(terminal, 4096):
                pass
    os.close(terminal)
    return (options["cwd"] / "line").read_text().split()[-1].rstrip("=")


def complete_in_fish(directory, line, **options):
    said = subprocess.check_output(
        ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
         directory / "tts-preflight.fish", line], text=True, **options)
    return said.split("\t")[0].strip()


@pytest.mark.parametrize("complete", [complete_in_zsh, complete_in_fish])
@pytest.mark.parametrize("typed, expected", [
    ("gen", "generate"),
    ("--nee", "--need"),
    ("census --red", "--redact"),
    ("generate --engine kok", "kokoro"),
    ("generate --print dro", "dropin"),
    ("check --wake --backend=hex", "--backend=hexagon"),
    ("check --device ig", "igpu"),
    ("audit --ignore memory.fi", "memory.fit"),
    ("audit comp", "compose.yaml"),
    ("explain memory.fi", "memory.fit"),
])
def test_zsh_and_fish(generated, tmp_path, complete, typed, expected):
    (tmp_path / "compose.yaml").touch()
    env = {"PATH": f"{PLAIN_PROGRAM.parent}:{os.environ['PATH']}", "HOME": str(tmp_path),
           "ZDOTDIR": str(generated), "TERM": "vt100"}

    assert complete(generated, f"tts-preflight {typed}", env=env, cwd=tmp_path) == expected
