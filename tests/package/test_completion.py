import subprocess

import pytest

from hosts import PROGRAM, SOURCE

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
def test_completion(words, expected):
    result = subprocess.run(["bash", "-c", SCRIPT, SOURCE / "contrib/completion.bash", PROGRAM,
                             *words], capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (expected, "")
