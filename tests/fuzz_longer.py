"""Coverage-guided fuzzing of the language: `uv run --with atheris tests/fuzz_longer.py -max_total_time=600`."""

import sys

import atheris

with atheris.instrument_imports(include=["fabricc"]):
    from mutations import exercise, mutated


def one_input(data):
    exercise(mutated(memoryview(data[: len(data) // 2 * 2]).cast("H")), ("links", "cables", "ports", "bom", "ufm"))


atheris.Setup([*sys.argv, "-max_len=64", "-len_control=0", "-timeout=60", "-rss_limit_mb=4096"], one_input)
atheris.Fuzz()
