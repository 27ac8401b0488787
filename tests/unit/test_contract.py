"""What programs and stored graphs rely on from one release to the next."""

import subprocess
import sys

from graphsvc import client
from graphsvc.api.graphql.schema import build_schema
from graphsvc.language.statements.standing import Standing
from graphsvc.language.statements.statement import Cue
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import fingerprint, speaker_term
from graphsvc.memory.indexing import Source, table_without_vectors
from graphsvc.memory.metadata import tags
from graphsvc.memory.scope import Scope
from graphsvc.memory.statement_table import rows_of
from graphsvc.store.queries import bundled


def test_both_clients_have_the_same_methods():
    plain, awaited = (
        {name for name in dir(each) if not name.startswith("_")}
        for each in (client.Client, client.AsyncClient)
    )
    assert plain == awaited > {"context", "each", "notifications"}


def test_the_exported_schema_is_current():
    exported = (bundled("schema") / "schema.graphql").read_text(encoding="utf-8")
    assert exported.strip() == build_schema().as_str(), (
        "run: graphsvc schema > schema/schema.graphql"
    )


def test_stored_keys_do_not_change_without_a_migration():
    scope = Scope("u", "a", "w", "t", "r", "h")
    assert (scope.key, scope.thread_key, scope.stripe) == (
        "2d29b5d05af21c9dad407582978d00b6",
        "f64309ebcfb4546344a4ca42e80b74f7",
        298,
    )
    assert (fingerprint("Likes figs."), tags({"a": [1.0]}), speaker_term("Ada")) == (
        "84a81700a1cced785e8370488e078d38",
        ["423483135aab28189a00de2038fda5df"],
        "@0af29801",
    )
    assert index_terms("Zoë's children went running in C++, 東京 x-7") == [
        "zoe",
        "child",
        "go",
        "run",
        "c++",
        "東京",
        "東",
        "京",
        "x",
        "7",
    ]


def test_importing_the_client_loads_no_model_library_or_driver():
    code = "import sys, graphsvc.client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = "torch onnxruntime spacy transformers tokenizers numpy neo4j strawberry".split()
    assert "graphsvc.client" in loaded
    assert loaded.isdisjoint(heavy)


def test_the_layout_of_stored_statements_does_not_change_without_a_migration():
    rows, terms, _ = table_without_vectors(Source("- Bring `tea`.", "assistant"), ())
    (row,) = rows_of(rows)
    assert (len(rows), row["span"].tolist(), int(row["cues"])) == (58, [2, 14], 2)
    assert terms.hex() == "5af9488bb2d7868e57ee7192"
    assert (len(Cue), Cue.SOMEONE_ELSES.value, Standing.ATTRIBUTE.value) == (24, 2**26, 6)
