"""Checks that no JSON key in the source is misspelt, and that check.py detects misspellings."""

import random
import re
import string

import pytest

from .check import CENSUS, Checker, describe, read_sources

ROUNDS, SLIPS_PER_ROUND = 4, 50


@pytest.fixture(scope="module")
def checker():
    return Checker()


@pytest.fixture(scope="module")
def sources():
    return read_sources()


def test_every_key_in_the_source_exists(checker, sources):
    faults = checker.faults(sources)
    if faults:
        pytest.fail(describe(faults), pytrace=False)


def misspell(word, rng):
    """Drop, add or change a letter, or swap two."""
    i, letter = rng.randrange(len(word) - 1), rng.choice(string.ascii_lowercase)
    head, tail = word[:i], word[i:]
    slip = rng.choice([tail[1:], letter + tail, letter + tail[1:], tail[1::-1] + tail[2:]])
    return head + slip if slip != tail else misspell(word, rng)


def census_keys_in(sources, folder, census_keys):
    """Yield (file, start, end) of the last key of each string that is a path of census keys.

    This is independent of find_uses(), so a key that find_uses() overlooks counts as missed. So
    does a string that only looks like a key, such as the rule id "podman.linger". A bare word such
    as "vulkan" is often a value, so it counts only as the second argument of a j_*() call.
    """
    for path in (path for path in sources if path.startswith(folder)):
        for match in re.finditer(r'(\bj_\w+\([^(),]*,\s*)?"((?:\w+\.)*)(\w+)"', sources[path]):
            steps = (match[2] + match[3]).split(".")
            if (match[1] or match[2] or "_" in match[3]) and census_keys.issuperset(steps):
                yield (path, *match.span(3))


@pytest.mark.parametrize("folder", ["rules/", "probes/", "src/"])
def test_seeded_misspellings_are_caught(checker, sources, folder):
    """Run with -s to see the percentage that is caught."""
    rng, missed = random.Random(folder), []
    places = list(census_keys_in(sources, folder, checker.census_keys))
    for _ in range(ROUNDS):
        damaged, slips = dict(sources), {}
        # Edit from the end backwards, so that the earlier offsets stay valid.
        for path, start, end in sorted(rng.sample(places, SLIPS_PER_ROUND), reverse=True):
            text = damaged[path]
            slip = misspell(text[start:end], rng)
            damaged[path] = text[:start] + slip + text[end:]
            slips[path, start] = (path, text.count("\n", 0, start) + 1, slip)
        reported = {(f.file, f.line, f.key.split(".")[-1]) for f in checker.faults(damaged)}
        missed += [slip for slip in slips.values() if slip not in reported]
    share = 1 - len(missed) / (ROUNDS * SLIPS_PER_ROUND)
    print(f"{folder}: caught {share:.1%} of {ROUNDS * SLIPS_PER_ROUND}; missed {missed}")
    assert share >= 0.85, missed


def faults_of(checker, sources, path, code):
    """Return the errors that the check reports for an added source file."""
    return [fault for fault in checker.faults({**sources, path: code}) if fault.file == path]


def test_a_fault_names_the_place_the_key_and_the_remedy(checker, sources):
    faults = faults_of(checker, sources, "rules/new.c",
                       'int f(void)\n{\n\treturn j_int(device, "memory.gtt_totl_bytes");\n}')

    assert describe(faults) == (
        'rules/new.c:3: "memory.gtt_totl_bytes" is read, but no schema, data file or other code '
        'has "gtt_totl_bytes". Correct it (to "gtt_total_bytes"?), or add it to its schema.')


def test_a_key_is_followed_through_new_functions_macros_and_tables(checker, sources):
    faults = faults_of(checker, sources, "rules/new.c", """
#define KEY "wrong_1"
static const struct row { const char *label, *path; } rows[] = {
    { "no key", "wrong_2" }, { .path = "wrong_3" } };
static int inner(const char *path) { return j_int(device, path); }
static int outer(int n, const char *label, const char *key) { return inner(key); }
void f(void) {
    static const char *const keys[] = { "driver", "wrong_4" };
    inner(KEY);
    FOREACH_ROW(row, rows)
        inner(row->path);
    FOREACH_ROW(key, keys)
        inner(*key);
    outer(g(1, 2), "no key", n ? "wrong_5" : "wrong_6"); /* inner("a comment") */
    inner(text("memory.%s_wrong_7", pool));
    inner(text("memory.%s_total_bytes", pool));
}""")

    assert [fault.key[-7:] for fault in faults] == [f"wrong_{n}" for n in range(1, 8)]


def test_a_real_key_at_the_wrong_place_in_a_census(checker, sources):
    faults = faults_of(checker, sources, "rules/new.c", """void f(void) {
        j_int(host->census, "host.memory.total_bytes");
        j_int(host->census, "host.total_bytes"); }""")

    assert [fault.key for fault in faults] == ["host.total_bytes"]


def test_a_new_member_of_the_census_needs_the_schema_even_if_a_rule_reads_it(checker, sources):
    sources = {**sources, "rules/new.c": 'void g(void) { j_int(device, "fan_rpm"); }'}
    faults = faults_of(checker, sources, "probes/vendor/new.c", """void f(void) {
        j_set_int(device, "fan_rpm", 1);
        json_pack("{ss s[s] s{sn}}", "name", "no key", "nodes", "no key", "npu", "fan_mode"); }""")

    assert [fault.key for fault in faults] == ["fan_rpm", "fan_mode"]
    assert all(CENSUS in fault.advice for fault in faults)


def test_new_evidence_and_the_keys_of_other_programs_need_no_schema(checker, sources):
    faults = faults_of(checker, sources, "probes/live/new.c", """void f(void) {
        j_set_int(evidence(finding), "fans_stopped", j_int(reply, "HostConfig.fanCount")); }""")

    assert faults == []
