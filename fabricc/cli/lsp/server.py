"""The Language Server Protocol's side of each feature."""

import asyncio
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fabricc.cli.lsp.hover import hover
from fabricc.cli.lsp.names import Names
from fabricc.cli.lsp.outline import Cursor, cursor_at
from fabricc.compiler import Compilation, compile_source
from fabricc.diagnostics import Diagnostic, Log, Source, Span
from fabricc.diagnostics.render import as_prose
from fabricc.diagnostics.source import normalise_line_ends
from fabricc.syntax.formatter import formatted

_PAUSE_SECONDS = 0.15
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}

server = LanguageServer("fabricc", version("fabricc"))
_compiled: dict[str, tuple[str, Compilation]] = {}
_one_at_a_time = asyncio.Lock()


def _source(uri: str) -> Source:
    document = server.workspace.get_text_document(uri)
    return Source(document.path, normalise_line_ends(document.source))


async def _compilation(uri: str, afresh: bool = False) -> Compilation:
    async with _one_at_a_time:
        source = _source(uri)
        if afresh or uri not in _compiled or _compiled[uri][0] != source.text:
            _compiled[uri] = source.text, await asyncio.to_thread(compile_source, source)
        return _compiled[uri][1]


async def _publish(uri: str, afresh: bool = False) -> None:
    compilation = await _compilation(uri, afresh)
    if uri in server.workspace.text_documents:
        # A file of hardware alone is there to be imported, so it is not faulted for having no devices.
        found = [_diagnostic(d, _source(uri).name) for d in compilation.diagnostics if d.code != "empty"]
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
async def opened(params: types.DidOpenTextDocumentParams) -> None:
    await _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)
    document = server.workspace.text_documents.get(params.text_document.uri)
    if document and document.version == params.text_document.version:
        await _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
async def saved(params: types.DidSaveTextDocumentParams) -> None:
    """Any open design may import the file that was saved."""
    for uri in list(server.workspace.text_documents):
        await _publish(uri, afresh=True)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    _compiled.pop(params.text_document.uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", ":"]))
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    source = _source(params.text_document.uri)
    cursor = _cursor(source, params.position)
    found = Names(source).completions(cursor) if cursor else {}
    return [types.CompletionItem(word, detail=detail or None) for word, detail in found.items()]


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    source = _source(params.text_document.uri)
    cursor = _cursor(source, params.position)
    declaration = Names(source).definition(cursor) if cursor else None
    return _location(declaration.span) if declaration else None


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def hovered(params: types.HoverParams) -> types.Hover | None:
    source = _source(params.text_document.uri)
    if not (cursor := _cursor(source, params.position)):
        return None
    if cursor.word == "tier" and not cursor.keyword:
        line = source.span_of_line(params.position.line + 1)
        named = line.text.partition("tier")[2].lstrip()
        cursor = cursor_at(source.text, line.end - len(named)) or cursor
    text = hover(cursor, Names(source).definition(cursor), (await _compilation(params.text_document.uri)).fabric)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def format_document(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    source = _source(params.text_document.uri)
    if (text := formatted(source, Log())) in (None, source.text):
        return []
    return [types.TextEdit(_range(Span(source, 0, len(source.text), 1, 1)), str(text))]


def _cursor(source: Source, position: types.Position) -> Cursor | None:
    line = source.span_of_line(position.line + 1)
    column = server.workspace.position_codec.position_from_client_units(
        [line.text], types.Position(0, position.character)
    )
    return cursor_at(source.text, line.start + column.character)


def _range(span: Span) -> types.Range:
    def position(offset: int) -> types.Position:
        text = span.source.text
        before = text[text.rfind("\n", 0, offset) + 1 : offset]
        return types.Position(text.count("\n", 0, offset), server.workspace.position_codec.client_num_units(before))

    return types.Range(position(span.start), position(span.end))


def _location(span: Span) -> types.Location:
    return types.Location(Path(span.source.name).absolute().as_uri(), _range(span))


def _diagnostic(diagnostic: Diagnostic, file: str) -> types.Diagnostic:
    """One that lies in another file shows at the top of this one, and points there."""
    span, text = diagnostic.span, as_prose(diagnostic)
    related = [(label.span, label.text or "see here") for label in diagnostic.related]
    if span and span.source.name != file:
        related.insert(0, (span, diagnostic.message))
        span, text = None, f"{span!r}: {text}"
    return types.Diagnostic(
        _range(span) if span else types.Range(types.Position(0, 0), types.Position(0, 0)),
        text,
        _SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="fabricc",
        related_information=[types.DiagnosticRelatedInformation(_location(at), said) for at, said in related],
    )
