"""Public Word files, kept beside the repository because they carry their own licences."""

from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of Word files is absent")


def corpus_paths(folder: str = "*", name: str = "*") -> list[Path]:
    return sorted(CORPUS.glob(f"{folder}/{name}.docx"))


def corpus_files(folder: str = "*", name: str = "*") -> list:
    """Returns a pytest parameter for each file of `contracts`, `features` or `revisions`, or of all three."""
    if not CORPUS.is_dir():
        return [pytest.param(None, id="corpus", marks=needs_corpus)]
    return [pytest.param(path, id=path.stem) for path in corpus_paths(folder, name)]
