"""A quick seeded run of the fuzzers. tests/fuzz_longer.py runs for as long as you like."""

import random
from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mutations import NUMBERS, SEEDS, WORDS, exercise, mutated

from fabricc.design.design import STATEMENTS

QUICK = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

names = st.sampled_from(["a", "b", "leaf", "compute", *WORDS[:12], *STATEMENTS])
numbers = st.sampled_from([*NUMBERS, "400G", "2m", "3:1"])
values = st.recursive(
    numbers | names | st.sampled_from(WORDS[12:19]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "div", "mod"]), inner),
        st.builds("{}[{}..{}].{}".format, names, numbers, st.just("") | numbers, names),
    ),
    max_leaves=4,
)
heads = st.one_of(
    st.builds("{} {}".format, names, values),
    st.builds(
        "{} {}[{}]: {}".format, st.sampled_from(["unit", "node", "ports", "network", "switch"]), names, numbers, names
    ),
    st.builds("tier {}: {} over {} per {}".format, names, names, values, names),
    st.builds("{} {} to {}".format, st.sampled_from(["attach", "link"]), values, values),
    st.builds("place {} in {}".format, names, values),
    st.builds("require {} < {}".format, values, values),
    st.builds("param {} = {}".format, names, values),
)
statements = st.recursive(
    heads,
    lambda inner: st.builds("{} {{ {} }}".format, heads, st.lists(inner, max_size=3).map("; ".join)),
    max_leaves=5,
)


def test_the_seeds_are_sound():
    assert [[d.message for d in exercise(seed, "all").diagnostics if d.severity == "error"] for seed in SEEDS[1:]] == [
        []
    ] * 6


def test_mutated_designs_never_crash():
    verdicts = Counter()
    for seed in range(400):
        text = mutated(random.Random(seed).choices(range(10_000), k=24))
        verdicts[exercise(text, "all" if seed % 10 == 0 else ("links", "cables", "ports", "bom")).failed] += 1
    assert min(verdicts[True], verdicts[False]) > 50


@settings(QUICK, max_examples=200)
@given(st.sampled_from(["", SEEDS[-1]]), st.lists(statements, max_size=3))
def test_anything_in_the_grammar_gets_a_verdict(start, more):
    compilation = exercise("\n".join([start, *more]))
    assert compilation.failed or compilation.fabric


@settings(QUICK, max_examples=200)
@given(st.text(max_size=60))
def test_any_text_is_refused_with_a_place(text):
    assert all(error.line for error in exercise(text).diagnostics if error.severity == "error")
