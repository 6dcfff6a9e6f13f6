"""The TOML reader accepts what Python's tomllib accepts, and reads the same values."""

import json
import random
import subprocess
import tomllib

from hosts import BUILD, SOURCE

SEEDS = [path.read_text() for path in sorted((SOURCE / "tests/fuzz/seeds/toml").iterdir())]
PIECES = [*"\"'[]{}=,.#\\ \t\n\r_-+:09aeExTZ\x7f\x01é", "\r\n", '"""', "'''", "[[", "]]", "\\u",
          "true", "9" * 19]


def mutate(text, rng):
    lines, at = text.splitlines(keepends=True), rng.randrange(len(text))
    lines.insert(rng.randrange(len(lines)), rng.choice(rng.choice(SEEDS).splitlines(True)))
    return rng.choice(["".join(lines),
                       text[:at] + rng.choice(PIECES) + text[at:],
                       text[:at] + rng.choice(PIECES) + text[at + 1:],
                       text[:at] + text[at + rng.randint(1, 4):],
                       text.replace("\n", "\r\n")])


def as_ours(value):
    """Convert to what our parser returns: floats, dates and times become null.

    An integer that does not fit in 64 bits is an error.
    """
    if isinstance(value, dict):
        return {key: as_ours(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_ours(item) for item in value]
    if isinstance(value, int) and not -2 ** 63 <= value < 2 ** 63:
        raise OverflowError
    return value if isinstance(value, (str, int)) else None


def read_by_tomllib(text):
    try:
        return as_ours(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, OverflowError):
        return None


def test_mutated_files_read_as_tomllib_reads_them(tmp_path):
    rng, texts = random.Random(1), list(SEEDS)
    while len(texts) < 6000:
        text = rng.choice(SEEDS)
        for _ in range(rng.choice([1, 1, 2, 3])):
            text = mutate(text, rng)
        texts.append(text)
    for number, text in enumerate(texts):
        (tmp_path / str(number)).write_bytes(text.encode())

    printed = subprocess.check_output([BUILD / "sanitized/tests/lib/formats/toml-json",
                                       *map(str, range(len(texts)))], cwd=tmp_path)
    ours = [json.loads(line) for line in printed.splitlines()]

    assert len(ours) == len(texts) and 1000 < ours.count(None) < len(texts) - 1000
    for text, document in zip(texts, ours):
        # Compare as JSON, because in Python True equals 1.
        assert (json.dumps(document, sort_keys=True)
                == json.dumps(read_by_tomllib(text), sort_keys=True)), text
