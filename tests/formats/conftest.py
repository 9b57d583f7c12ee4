import pytest

import statewalk


@pytest.fixture
def load_text(tmp_path):
    """Load a model from text, as a file with the given suffix."""

    def load(suffix, text, **options):
        path = tmp_path / f"model{suffix}"
        path.write_bytes(text.encode())
        return statewalk.load(path, **options)

    return load
