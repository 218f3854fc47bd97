"""The pytest fixture `fabricc_golden`. pytest loads this wherever fabricc is installed, so it imports little."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--fabricc-update", action="store_true", help="rewrite the folders of fabricc_golden tests")


@pytest.fixture
def fabricc_golden(request: pytest.FixtureRequest) -> Callable[..., None]:
    """`fabricc_golden(design, folder, params=None, formats=None, digests=False)` fails if the outputs have changed.

    Relative paths start from the test's file. `pytest --fabricc-update` accepts the changes.
    """

    def check(
        design: str | os.PathLike[str],
        folder: str | os.PathLike[str],
        *,
        params: Mapping[str, object] | None = None,
        formats: Sequence[str] | None = None,
        digests: bool = False,
    ) -> None:
        from fabricc.compiler import compile_path
        from fabricc.diagnostics.render import as_text
        from fabricc.testing.golden import Golden

        here = Path(request.path).parent
        compilation = compile_path(here / design, params)
        if compilation.failed or compilation.fabric is None:
            pytest.fail("\n\n".join(map(as_text, compilation.diagnostics)), pytrace=False)
        golden = Golden(compilation.fabric, compilation.diagnostics, here / folder, formats, digests)
        if request.config.getoption("--fabricc-update"):
            golden.update()
        elif differences := golden.differences():
            pytest.fail("\n".join([*differences, "", "to accept this, run pytest --fabricc-update"]), pytrace=False)

    return check
