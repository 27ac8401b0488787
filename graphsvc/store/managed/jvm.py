"""The options of the managed server's JVM, and the archive of its classes that shortens a start."""

import os
from contextlib import suppress
from pathlib import Path

from graphsvc.store.managed.java import Java

# A smaller archive is from a server that was stopped before it had planned any query.
MIN_ARCHIVE_BYTES = 120_000_000

_ALWAYS = [
    # On two cores the compiler otherwise takes more time than the database for its first minutes.
    "-XX:MaxInlineLevel=6",
    "-XX:FreqInlineSize=120",
    "-XX:InlineSmallCode=1000",
    # Otherwise the classes that a start loads set off several full collections.
    "-XX:MetaspaceSize=256m",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "--enable-native-access=ALL-UNNAMED",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Djdk.nio.maxCachedBufferSize=1024",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.neo4j.shaded.lucene9.vectorization.upperJavaFeatureVersion=25",
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    ),
]


def jvm_options(java: Java, heap_mb: int, *, is_brief: bool) -> list[str]:
    """The optimising compiler takes a third of a start's CPU, and hundreds of calls to repay it."""
    if is_brief:
        compiler = ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m"]
    else:
        compiler = ["--add-modules=jdk.incubator.vector"] if java.has_vector_api else []
    # The simplest collector costs least, and its pauses are short while the heap is small.
    collector = "-XX:+UseSerialGC" if heap_mb <= 1024 else "-XX:+UseG1GC"
    return [f"-Xmx{heap_mb}m", collector, *compiler, *_ALWAYS]


def class_archive_options(jars: Path) -> list[str]:
    """Java writes the archive as it exits, if there is none that fits it and the jars.

    The archive holds Neo4j's classes, parsed and verified, and nothing of the graph.
    """
    path = jars.with_name(f"{jars.name}.jsa")
    if not os.access(path.parent, os.W_OK):
        return ["-Xlog:cds*=off", f"-XX:SharedArchiveFile={path}"]
    with suppress(FileNotFoundError):
        if path.stat().st_size < MIN_ARCHIVE_BYTES:
            path.unlink()
    return ["-Xlog:cds*=off", f"-XX:SharedArchiveFile={path}", "-XX:+AutoCreateSharedArchive"]
