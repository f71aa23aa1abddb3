import pytest

from tests.support.altered import altered_decoders, altered_page


@pytest.fixture
def altered(monkeypatch):
    with altered_decoders(monkeypatch) as decoders:
        yield decoders


@pytest.fixture
def run_in_page(monkeypatch, tmp_path):
    return altered_page(monkeypatch, tmp_path)
