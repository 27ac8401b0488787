"""Where the top-level `schema/` and `cypher/` folders are, in a checkout and in a wheel."""

from pathlib import Path


def bundled(name: str) -> Path:
    package = Path(__file__).parent
    in_checkout = (package.parent / "pyproject.toml").is_file() and (package.parent / name).is_dir()
    return package.parent / name if in_checkout else package / "_bundled" / name
