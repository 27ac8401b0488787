"""An entity as it is matched: its names, its key, and the terms that find it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from more_itertools import unique_everseen

from graphsvc.language.extraction.results import Name
from graphsvc.language.text.lexicon import ROLES
from graphsvc.language.text.names import (
    other_forms,
    personal,
    plain_role,
)
from graphsvc.language.text.terms import fold, index_terms, words
from graphsvc.memory.hashes import digest
from graphsvc.store import models
from graphsvc.store.database import Row
from graphsvc.store.mapping import to_changes
from graphsvc.store.read_retry import require_whole
from graphsvc.store.values import new_id

_ROLE_ALIAS = re.compile(r"(?:my|.+'s) ((?:former )?\w+)")


@dataclass
class KnownEntity:
    """`names` has its own name first, and then its aliases, among them such as "my sister"."""

    key: str
    type: str
    names: list[str]
    speaks: bool = False
    id: str = field(default_factory=lambda: new_id("ent"))

    @classmethod
    def of(cls, row: Row) -> "KnownEntity":
        require_whole(row["key"], row["name"], row["type"])
        names = [row["name"], *(row["aliases"] or ())]
        return cls(row["key"], row["type"], names, row["speaks"])

    @property
    def proper_names(self) -> list[str]:
        return [each for each in self.names if not role_in(each)]

    @property
    def roles(self) -> list[str]:
        return [role for each in self.names if (role := role_in(each))]

    def may_be(self, other: "KnownEntity") -> bool:
        """For another scope's that shares a name. Another surname or role makes a namesake."""
        both = self, other
        first, second = ({w for name in e.proper_names for w in folded(name).split()} for e in both)
        roles = [{folded(name) for name in e.names if name not in e.proper_names} for e in both]
        is_told_apart = all(roles) and roles[0].isdisjoint(roles[1])
        return (first <= second or second <= first) and not is_told_apart

    def learn(self, names: Iterable[str]) -> None:
        """A person's fullest name is the one shown. A speaker keeps the name on their turns."""
        self.names = list(unique_everseen([*self.names, *names], folded))
        if proper := self.proper_names:
            fullest = max(proper, key=lambda each: len(personal(each)))
            self.names = [each for each in self.names if not each.startswith("user's ")]
            self.names.sort(key=lambda each: not self.speaks and each != fullest)

    def name_properties(self) -> dict[str, object]:
        name, *aliases = self.names
        terms = index_terms(" ".join([*self.names, *map(plain_role, self.roles)]))
        return to_changes(
            models.Entity,
            key=self.key,
            name=name,
            folded=folded(name),
            first_word=next(iter(index_terms(name)), ""),
            aliases=aliases,
            folded_aliases=list(map(folded, aliases)),
            terms=" ".join(dict.fromkeys(terms)),
        )


def lookup_terms(
    text: str, names: Sequence[Name], speaker: str | None, *, is_own: bool
) -> set[str]:
    """The index terms of the entities that a text may mean. In a reply, only capitals count."""
    said = [word for name in names for word in words(" ".join([name.text, *name.aliases]))]
    said += [form for word in said for form in other_forms(word)]
    said += [plain_role(name.role) for name in names if name.role]
    rest = text if is_own else " ".join(re.findall(r"\b[A-Z]\w+", text))
    texts = [" ".join(said), rest, speaker or "", *(name.text for name in names)]
    return {term for each in texts for term in index_terms(each)}


def entity_key(scope_key: str, name: str) -> str:
    return digest(scope_key, folded(name))


def entity_query(scope_key: str, terms: Sequence[str]) -> str:
    """No term has a quote or backslash to escape."""
    return f"+scopeKey:{scope_key} +terms:(" + " ".join(f'"{term}"' for term in terms) + ")"


def role_alias(name: Name, speaker: str) -> str | None:
    whose = "my" if speaker == "user" else f"{speaker}'s"
    return f"{whose} {name.role}" if name.role else None


def role_in(alias: str) -> str | None:
    match = _ROLE_ALIAS.fullmatch(alias)
    return match[1] if match and match[1].removeprefix("former ") in ROLES else None


def folded(name: str) -> str:
    return " ".join(fold(name).split())
