"""Tests the speech check on real voices, and on the same clips with each fault applied."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import rigs
from hosts import BUILD

JUDGE = Path(__file__).with_name("corpus") / "judge.py"
SEED = "1"


def test_no_voice_fails_and_hardly_a_fault_passes():
    printed = subprocess.check_output(
        [rigs.path("voices") / "bin/python", "-B", JUDGE, BUILD / "bench/listen", SEED, "--json"],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    kinds = defaultdict(list)
    for outcome in json.loads(printed):
        kinds[outcome["kind"]].append(outcome)
    healthy = kinds.pop("healthy")
    passes = {kind: Counter(clip["status"] for clip in clips)["pass"] / len(healthy)
              for kind, clips in kinds.items()}

    assert len(healthy) >= 200 and len({clip["voice"] for clip in healthy}) == 13
    assert {8000, 48000} <= {clip["sample_rate"] for clip in healthy}
    assert [clip for clip in healthy if clip["status"] == "fail"] == []
    # Without this, a check that called everything "not proven" would meet the other two conditions.
    assert sum(clip["status"] == "pass" for clip in healthy) >= 0.95 * len(healthy)
    assert [len(clips) for clips in kinds.values()] == [len(healthy)] * 12
    assert {kind: share for kind, share in passes.items() if share > 0.02} == {}
