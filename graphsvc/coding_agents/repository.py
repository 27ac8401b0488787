"""Names the repository that a folder is in, without running git."""

import re
from contextlib import suppress
from pathlib import Path

_ORIGIN = r'(?mi)^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)'
_ADDRESS = r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:\\]{2,}):)/*([^?#]+)"


def repository_of(folder: str) -> str | None:
    """Its origin, such as example.com/ada/shop, or else the path of its main worktree."""
    with suppress(OSError, ValueError):
        start = Path(folder).resolve()
        for each in (start, *start.parents) if Path(folder).is_absolute() else ():
            if (each / ".git").exists():
                return _name(_common_folder(each / ".git"))
    return None


def name_of_remote(url: str) -> str | None:
    """The same for its SSH and HTTPS addresses, and with no credentials. A path has none."""
    if not (found := re.match(_ADDRESS, url.strip())) or url.startswith("file:"):
        return None
    return f"{found[1] or found[2]}/{found[3].rstrip('/').removesuffix('.git')}".lower()


def _common_folder(git: Path) -> Path:
    """A linked worktree or a submodule has a file in place of the folder."""
    if git.is_file():
        git = git.parent / _text(git).removeprefix("gitdir:").strip()
    common = git / "commondir"
    return (git / _text(common).strip() if common.is_file() else git).resolve()


def _name(git: Path) -> str:
    config = git / "config"
    origin = re.search(_ORIGIN, _text(config)) if config.is_file() else None
    name = origin and name_of_remote(origin[1])
    return name or str(git.parent if git.name == ".git" else git)


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace")
