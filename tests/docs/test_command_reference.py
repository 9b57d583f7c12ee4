from tests.docs.command_reference import PAGE, reference


def test_the_command_reference_is_current():
    remedy = "Run: python -m tests.docs.command_reference"
    assert PAGE.read_text(encoding="utf-8") == reference(), remedy
