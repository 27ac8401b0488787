"""`graphsvc doctor`."""

from tests.support.processes import cli


def test_the_doctor_says_how_to_fix_each_fault(api, cypher, data_dir):
    cypher("DROP INDEX memory_tokens")
    try:
        result = cli("doctor", "--data-dir", data_dir, GRAPHSVC_SPACY_MODEL="none")
    finally:
        repaired = cli("doctor", "--data-dir", data_dir, "--repair")
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert (result.returncode, [line.split()[1] for line in failed]) == (1, ["spaCy", "Indexes"])
    assert "memory_tokens. Run `graphsvc doctor --repair`" in failed[1]
    assert (repaired.returncode, "Made again: memory_tokens" in repaired.stdout) == (0, True)
