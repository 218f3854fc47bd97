"""The built-in hardware, written in the language."""

from functools import cache
from pathlib import Path

from fabricc.diagnostics import Log, Source, source
from fabricc.diagnostics.render import as_text
from fabricc.syntax import builder, tree
from fabricc.syntax.cache import cached
from fabricc.syntax.parser import grammar, parse


@cache
def statements() -> tuple[tree.Statement, ...]:
    files = sorted(Path(__file__).parent.glob("*.fab"))
    sources = [Source(f"<catalog>/{file.name}", file.read_text(encoding="utf-8"), built_in=True) for file in files]

    def parse_all() -> tuple[tree.Statement, ...]:
        log = Log()
        found = tuple(statement for each in sources for statement in parse(each, log))
        if log.failed:
            raise RuntimeError("the built-in catalogue is damaged\n" + "\n".join(map(as_text, log.diagnostics)))
        return found

    shape = (Path(str(module.__file__)).read_text(encoding="utf-8") for module in (tree, builder, source))
    return cached("catalog", "".join((grammar(), *shape, *(s.name + s.text for s in sources))), parse_all)
