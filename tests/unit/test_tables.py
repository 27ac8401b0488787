"""A table's width adds nothing to the work on each of its rows."""

from graphsvc.language.statements import markdown
from graphsvc.memory.indexing import Source, table_without_vectors


def table(columns, rows=100):
    header = "".join(f"| c{at} " for at in range(columns))
    return f"{header}|\n{'|-' * columns}|\n" + "| a | b\\|c | d\n" * rows


def test_a_wide_table_has_its_rows_and_no_more_terms_than_a_narrower_one():
    wide, narrower = (Source(table(columns), "user") for columns in (250, 50))
    assert [wide.said[slice(*each.span)] for each in wide.statements] == ["| a | b\\|c | d"] * 100
    assert wide.said[slice(*wide.statements[0].label)].endswith("| c249 |")
    assert table_without_vectors(wide, []).terms == table_without_vectors(narrower, []).terms


def test_the_parser_makes_no_more_cells_for_it(monkeypatch):
    sizes, parse = [], markdown._PARSER.parse

    def counting(text):
        sizes.append(len(tokens := parse(text)))
        return tokens

    monkeypatch.setattr(markdown._PARSER, "parse", counting)
    for columns in 3, 250:
        markdown.split_statements(table(columns), is_note=False)
    assert sizes[0] == sizes[1]
