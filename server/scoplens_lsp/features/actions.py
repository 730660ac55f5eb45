"""Code actions: lists what the engine offers, and computes an edit when it is needed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cattrs
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from scoplens.results.changes import Change, FixRequest, Offer
from scoplens.results.places import Span
from scoplens.results.reports import FileReport, Remark
from scoplens_lsp.analyses import Analysis
from scoplens_lsp.capabilities import resolves_edits, shows_disabled_actions, takes_versioned_edits
from scoplens_lsp.edits import OUTDATED, workspace_edit
from scoplens_lsp.features import fix_all, suppression
from scoplens_lsp.progress import showing_if_slow
from scoplens_lsp.remarks import diagnostic
from scoplens_lsp.server import Server
from scoplens_lsp.worker.jobs import Fix, ListOffers

_COPY = re.compile(rb"scoplens-fix|The original loop")


@dataclass(frozen=True, slots=True)
class _Ticket:
    """An action's `data`, which the client hands back to have the action resolved."""

    action: str
    uri: str
    version: int
    edition: str
    # Neovim drops a key whose value is null. Fix-all has neither of these.
    request: FixRequest | None = None
    suppressed: Remark | None = None


def register(server: Server) -> None:
    kinds = [types.CodeActionKind.QuickFix.value, fix_all.KIND]
    options = types.CodeActionOptions(kinds, resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)(_list_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve)


async def _list_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    analysis = await server.finished_unless_edited(params.text_document.uri)
    if analysis is None:
        return []
    document, only = analysis.document, params.context.only
    usable = analysis.usable_report()
    # After a variable is renamed in the user's copy, the other may no longer compile.
    if usable is None and not _COPY.search(document.source.text):
        return []
    report = usable or analysis.latest_report()
    actions = []
    if not only or _includes(only, types.CodeActionKind.QuickFix):
        span = document.lines.span_of(params.range)
        job = ListOffers(document.source, analysis.options, span, bool(usable))
        offers = await server.ask_unless_edited(document, job)
        actions += [_quick_fix(analysis, report, offer) for offer in offers or ()]
        for each in suppression.suppressions(
            analysis, params.context.diagnostics if usable else []
        ):
            data = _data(analysis, "suppress", suppressed=each.remark)
            kind = types.CodeActionKind.QuickFix
            actions.append(types.CodeAction(each.title, kind, each.diagnostics, data=data))
    if usable and only and _includes(only, fix_all.KIND):
        actions.append(
            types.CodeAction(fix_all.TITLE, fix_all.KIND, data=_data(analysis, "fixAll"))
        )
    if not resolves_edits(server.client_capabilities):
        for action in actions:
            if action.disabled is None:
                await _complete(server, analysis, action)
    if not server.is_current(document):
        return []
    keep_disabled = shows_disabled_actions(server.client_capabilities)
    return [action for action in actions if keep_disabled or action.disabled is None]


def _includes(kinds: Sequence[str], kind: str) -> bool:
    """Kinds form a hierarchy: `source` includes `source.fixAll`, and the empty kind all."""
    return any(not wanted or (kind + ".").startswith(wanted + ".") for wanted in kinds)


def _quick_fix(analysis: Analysis, report: FileReport, offer: Offer) -> types.CodeAction:
    loops = [loop.span for loop in report.loops if loop.span.start == offer.loop]
    settled = [
        diagnostic(analysis.document, remark)
        for remark in report.remarks
        if remark.code in offer.settles
        and analysis.filter.shows(remark)
        and any(_is_about(remark, loop) for loop in loops)
    ]
    return types.CodeAction(
        offer.title,
        types.CodeActionKind.QuickFix,
        diagnostics=settled or None,
        disabled=types.CodeActionDisabled(offer.obstacle) if offer.obstacle else None,
        data=_data(analysis, offer.request.action.value, offer.request),
    )


def _is_about(remark: Remark, loop: Span) -> bool:
    """A remark that several loops of a nest share names only the outermost of them."""
    if remark.loop is None:
        return False
    return remark.loop == loop.start or (remark.loop < loop.start and remark.span.start in loop)


def _data(
    analysis: Analysis,
    name: str,
    request: FixRequest | None = None,
    suppressed: Remark | None = None,
) -> object:
    document = analysis.document
    return cattrs.unstructure(
        _Ticket(name, document.uri, document.version, document.edition, request, suppressed)
    )


def _ticket(action: types.CodeAction) -> _Ticket:
    try:
        return cattrs.structure(action.data, _Ticket)
    except (TypeError, cattrs.BaseValidationError) as error:
        raise JsonRpcInvalidParams("This is not a code action of scoplens.") from error


async def _complete(server: Server, analysis: Analysis, action: types.CodeAction) -> None:
    """Adds the edit at once. Its notes wait until it is applied, which may be never."""
    change = await _compute(server, analysis, _ticket(action))
    if change is None or not change.edits:
        action.disabled = types.CodeActionDisabled(_refusal(change))
        return
    action.edit = _edit(server, analysis, change)
    analysis.document.fix_notes[change.text] = change.notes


async def _resolve(server: Server, action: types.CodeAction) -> types.CodeAction:
    """Adds the edit to an action that the user has chosen, or says why there is none."""
    ticket = _ticket(action)
    action.edit = None
    analysis = server.analyses.get(ticket.uri)
    # Checked here, before and after, because VS Code ignores the version in an action's edit.
    if analysis is not None and analysis.document.edition == ticket.edition:
        change = await _compute(server, analysis, ticket)
        if server.is_current(analysis.document):
            if change is not None and change.edits:
                action.edit = _edit(server, analysis, change)
                server.show_notes(change.notes)
            elif ticket.request is not None:  # fix-all may run on every save, so it keeps quiet
                server.say(_refusal(change), types.MessageType.Warning)
            return action
    server.say(OUTDATED, types.MessageType.Info)
    return action


async def _compute(server: Server, analysis: Analysis, ticket: _Ticket) -> Change | None:
    source = analysis.document.source
    with showing_if_slow(server, f"Checking a fix for {source.path.name}"):
        if ticket.request is not None:
            job = Fix(source, analysis.options, ticket.request, server.settings.given)
            return await server.ask_unless_edited(analysis.document, job)
        if ticket.suppressed is not None:
            return await suppression.suppress(server, analysis, ticket.suppressed)
        return await fix_all.fix_all(server, analysis)


def _edit(server: Server, analysis: Analysis, change: Change) -> types.WorkspaceEdit:
    versioned = takes_versioned_edits(server.client_capabilities)
    return workspace_edit(
        analysis.document,
        change.edits,
        versioned=versioned,
        elsewhere=change.elsewhere,
        opened=(each.document for each in server.analyses.values()),
    )


def _refusal(change: Change | None) -> str:
    if change is None:
        return "The fix could not be computed."
    return " ".join(change.notes) or "There is nothing to fix."
