"""The engine with one workspace for all that a test asks, as the server has."""

from scoplens import api

_workspace = api.Workspace()


def forget():
    global _workspace
    _workspace = api.Workspace()


def unit_of(source, options):
    return _workspace.unit(source, options)


def analyze(source, options):
    return api.analyze(source, options, workspace=_workspace)


def offers(source, options, span):
    return api.offers(source, options, span, workspace=_workspace)


def fix(source, options, request):
    return api.fix(source, options, request, workspace=_workspace)
