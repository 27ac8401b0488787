"""The Java that runs the managed server: the user's, or conda-forge's OpenJDK."""

import asyncio
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rattler import Subdir, VirtualPackage, solve
from rattler.exceptions import GatewayError, SolverError

from graphsvc.runtime.downloads import CondaPin, cached_folder, unpack_conda
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError

SUPPORTED = (21, 25)

# A server needs none of the desktop libraries that the openjdk package also asks for.
_PACKAGES = {"openjdk", "libzlib", "libgcc", "libstdcxx", "libcxx", "ucrt", "vc14_runtime"}
_PINS = {
    "linux-64": [
        CondaPin(
            "linux-64/openjdk-25.0.2-h1602c4f_26.conda",
            "703aa71462f1b7b8804e1ba6f2663073c47808c693e8a912eb0ce3191ebe90fb",
            122_570_168,
        ),
        CondaPin(
            "linux-64/libzlib-1.3.2-h25fd6f3_3.conda",
            "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
            63_713,
        ),
        CondaPin(
            "linux-64/libstdcxx-16.2.0-h934c35e_7.conda",
            "fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745",
            6_615_436,
        ),
        CondaPin(
            "linux-64/libgcc-16.2.0-ha9f2e26_7.conda",
            "e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea",
            1_058_444,
        ),
    ]
}


@dataclass(frozen=True)
class Java:
    program: Path
    has_vector_api: bool


def find_java(settings: Settings) -> Java:
    home = settings.java_home or _fetched_home(settings.cache_dir)
    program = home / "bin" / "java"
    remedy = "Point GRAPHSVC_JAVA_HOME at a Java 21 or 25, or unset it to use a fetched one."
    try:
        # Without `env`, a start fails with EFAULT if a model's thread sets a variable just then.
        modules = subprocess.check_output(
            [program, "--list-modules"], env=os.environ, text=True, timeout=60
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise SetupError(f"{program} does not run ({error}). {remedy}") from error
    version = re.search(r"java\.base@(\d+)", modules)
    if not version or int(version[1]) not in SUPPORTED:
        found = f"Java {version[1]}" if version else "an unknown Java"
        raise SetupError(f"{program} is {found}, which Neo4j does not support. {remedy}")
    return Java(program, "jdk.incubator.vector" in modules)


def _fetched_home(cache: Path) -> Path:
    prefix = cached_folder(cache / "openjdk-25", lambda to: unpack_conda("Java 25", _pins(), to))
    return prefix / ("Library/lib/jvm" if os.name == "nt" else "lib/jvm")


def _pins() -> list[CondaPin]:
    """Our own pins where we have them, else the hashes in the channel's index."""
    if pins := _PINS.get(str(Subdir.current())):
        return pins
    try:
        records = asyncio.run(
            solve(["conda-forge"], ["openjdk 25.*"], virtual_packages=VirtualPackage.detect())
        )
    except (GatewayError, SolverError) as error:
        raise SetupError(
            f"Could not find a Java for this system ({error}). "
            "Install Java 21 or 25 and set GRAPHSVC_JAVA_HOME."
        ) from error
    return [
        CondaPin(f"{record.subdir}/{record.file_name}", record.sha256.hex(), record.size or 0)
        for record in records
        if record.name.normalized in _PACKAGES and record.sha256
    ]
