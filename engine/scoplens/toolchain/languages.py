"""Tells C++ from C, by a file's name and by its `-x` flag."""

from __future__ import annotations

from pathlib import Path

CXX_SOURCES = (".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", ".cppm", ".cu", ".mm")
CXX_HEADERS = (".hpp", ".hh", ".hxx", ".h++", ".H", ".tcc", ".ipp", ".tpp", ".cuh")


def is_cxx(file: Path, language: str | None) -> bool:
    """`language` is the value of `-x`, if there is one."""
    return "c++" in language if language else file.suffix in (*CXX_SOURCES, *CXX_HEADERS)
