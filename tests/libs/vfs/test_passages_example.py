from tests.support import manual


def test_the_passages_example_in_the_manual_runs():
    [source] = [each for each in manual.examples("adapters.md", "python") if "Page.of(" in each]

    assert "assert " in source
    exec(source, {})
