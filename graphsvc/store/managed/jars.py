"""Neo4j's own jars from Maven Central, checked against jars.txt. They are GPL, so never shipped."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from graphsvc.runtime.downloads import cached_folder, checked_file, progress

NEO4J_VERSION = "2026.08.1"
JAR_LIST = Path(__file__).with_name("jars.txt")


def find_jars(cache: Path) -> Path:
    return cached_folder(cache / f"neo4j-{NEO4J_VERSION}", _fetch)


def _fetch(target: Path) -> None:
    from jgo.maven import MavenContext

    downloads = Path(f"{target}.downloads")
    maven = MavenContext(repo_cache=downloads, local_repos=[], timeout=120)
    rows = [line.split() for line in JAR_LIST.read_text().splitlines()]

    with progress(f"Neo4j {NEO4J_VERSION}", sum(int(size) for _, size, _ in rows)) as advance:

        def fetch(coordinates: str, size: str, sha256: str) -> None:
            group, name, version, classifier = coordinates.split(":")
            jar = maven.project(group, name).at_version(version).artifact(classifier=classifier)
            path = checked_file(jar.cached_path, sha256, jar.resolve)
            shutil.copyfile(path, target / f"{group}.{path.name}")
            advance(int(size))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda row: fetch(*row), rows))
    shutil.rmtree(downloads)
