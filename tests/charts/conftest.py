from tests.formats.conftest import load_text

__all__ = ["load_text"]
