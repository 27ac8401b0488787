"""Remake the list of Neo4j's jars after a change to NEO4J_VERSION. Needs Maven.

uv run python scripts/pin_jars.py
"""

import subprocess
import tempfile
from pathlib import Path

from graphsvc.runtime.downloads import file_hash
from graphsvc.store.managed.jars import JAR_LIST, NEO4J_VERSION

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphsvc</groupId><artifactId>pins</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{NEO4J_VERSION}</version>
  </dependency></dependencies>
</project>"""


def resolved_jars() -> list[str]:
    """Maven's lines, each group:name:jar[:classifier]:version:scope:path."""
    options = "-DincludeScope=runtime -DoutputAbsoluteArtifactFilename=true -DoutputFile=jars"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM)
        subprocess.run(["mvn", "-q", "dependency:list", *options.split()], cwd=folder, check=True)
        lines = Path(folder, "jars").read_text().splitlines()
    return [line.split(" -- ")[0].strip() for line in lines if ":jar:" in line]


def pin(line: str) -> str:
    group, name, _, *classifier, version, _, location = line.split(":")
    jar = Path(location)
    return f"{group}:{name}:{version}:{''.join(classifier)} {jar.stat().st_size} {file_hash(jar)}\n"


if __name__ == "__main__":
    JAR_LIST.write_text("".join(sorted(map(pin, resolved_jars()))))
