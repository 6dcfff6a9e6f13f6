"""Prints examples/reference-host.json. `make example` runs it."""

import json
import tempfile

from . import reference_host

NOTE = ("Constructed, not captured: the census of a test host that was built from the figures of "
        "a real Strix Halo with an RTX 3090.")


def example(directory):
    census = reference_host(directory).census("--user", "tts")
    # Replace the two values that come from the real machine.
    census["time"] = 1790000000
    census["vulkan"]["loader_version"] = "1.4.309"
    return json.dumps({"note": NOTE, **census}, indent=2) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(example(f"{scratch}/host"), end="")
