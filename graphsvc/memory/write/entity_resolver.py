"""Entity resolution: finds the one node for each name in a write, and learns its aliases."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graphsvc.language.extraction.results import Name
from graphsvc.language.text.lexicon import STOP_WORDS
from graphsvc.language.text.names import (
    may_be_one_company,
    may_be_one_person,
    may_share_roles,
    other_forms,
    personal,
    plain_role,
)
from graphsvc.language.text.terms import fold, words
from graphsvc.memory.entities import KnownEntity, entity_key, folded, role_alias, role_in
from graphsvc.memory.hashes import digest
from graphsvc.store import models
from graphsvc.store.mapping import to_changes
from graphsvc.store.values import new_id

# People have many of these, so the role alone names no one.
_MANY = frozenset(
    map(plain_role, "friend colleague cousin neighbor neighbour kid child pet".split())
)
# Whoever is named in one of these takes it from the one before.
_ONE_AT_A_TIME = frozenset(map(plain_role, "partner manager landlord therapist dentist".split()))
_NEVER_MATCHED = STOP_WORDS | {"user"}
_UNSURE_TYPES = "NAME", "THING"
_AFTER_DETERMINER = re.compile(r"\b(?:an?|the|some|this|that|\d+) $")
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z][a-z]\w*")


class EntityResolver:
    """`merged` has, for each entity that turned out to be another, the key of that one."""

    def __init__(self, scope_key: str, known: Sequence[KnownEntity]) -> None:
        self._scope_key = scope_key
        self._by_word: dict[str, list[KnownEntity]] = defaultdict(list)
        self._by_key: dict[str, KnownEntity] = {}
        self._changed: dict[str, KnownEntity] = {}
        self.merged: dict[str, str] = {}
        for each in known:
            self._index(each)

    def __getitem__(self, key: str) -> KnownEntity:
        return self._by_key[key]

    def rows(self) -> list[dict[str, object]]:
        """The entities that are new, or have new names."""
        return [
            {
                "new": to_changes(models.Entity, uid=each.id, scope_key=self._scope_key),
                "changes": each.name_properties() | {"type": each.type},
            }
            for each in self._changed.values()
        ]

    def speaker(self, name: str) -> str:
        found = next((e for e in self._near(name) if folded(e.names[0]) == folded(name)), None)
        entity = found or self._create(name, "PERSON")
        if not entity.speaks:
            entity.speaks, entity.type = True, "PERSON"
            self._changed[entity.key] = entity
        return entity.key

    def resolve(self, name: Name, speaker: str) -> str | None:
        """None where it could be either of two people."""
        if name.text == speaker:
            return self.speaker(speaker)
        if name.is_unnamed:
            return self._by_role(name, speaker)
        found = self._candidates(name)
        if len(found) > 1:
            return None
        alias = role_alias(name, speaker)
        holders = [e for e in self._holders(name, speaker) if e not in found]
        unnamed = next((e for e in holders if not e.proper_names and not name.is_new), None)
        entity = found[0] if found else unnamed or self._create(name.text, name.type)
        if unnamed and unnamed is not entity:
            self._merge(unnamed, entity)
        if plain_role(name.role or "") in _ONE_AT_A_TIME:
            for former in holders:
                if former not in (entity, unnamed):
                    self._drop_role(former, name.role or "")
        if name.role == "ex":
            self._drop_role(entity, "partner")
        is_person = name.type == "PERSON" and name.role
        is_clearer = entity.type in _UNSURE_TYPES and name.type != "THING"
        type = name.type if is_person or is_clearer else entity.type
        self._learn(entity, [name.text, *name.aliases, *filter(None, [alias])], type)
        return entity.key

    def mentioned(
        self, text: str, besides: Sequence[Name], *, things: bool = False
    ) -> Iterator[tuple[str, str]]:
        """The known entities that the text names, each with that name. It need not be parsed."""
        lowered = fold(text)
        for each in sorted(besides, key=lambda name: -len(name.text)):
            lowered = re.sub(rf"(?<!\w){re.escape(fold(each.text))}(?!\w)", "|", lowered)
        has_capitals = bool(_CAPITALISED.search(text))
        near = (e for word in set(words(lowered)) for e in self._by_word.get(word, ()))
        names = {folded(n): n for e in near if things or e.type != "THING" for n in e.proper_names}
        for key in sorted(names, key=lambda each: (-len(each), each)):
            # A dog called Biscuit is not in "a biscuit", nor is Will in "will".
            needs_case = " " not in key and has_capitals
            is_cased = re.search(rf"(?<!\w){re.escape(names[key])}(?!\w)", text)
            if key in _NEVER_MATCHED or (needs_case and not is_cased):
                continue
            pattern = re.compile(rf"(?<![\w/@.-]){re.escape(key)}(?![\w/@]|[.-]\w)")
            leads = [lowered[max(0, m.start() - 8) : m.start()] for m in pattern.finditer(lowered)]
            lowered = pattern.sub("|", lowered)
            is_named = any(has_capitals or not _AFTER_DETERMINER.search(each) for each in leads)
            if is_named and len(found := self._candidates(Name(names[key], "NAME"))) == 1:
                yield found[0].key, names[key]

    def _candidates(self, name: Name) -> list[KnownEntity]:
        near = self._near(" ".join([name.text, *name.aliases]))
        given = [name.text, *name.aliases]
        exact = [e for e in near if {*map(folded, e.names)} & {*map(folded, given)}]
        is_full = len(personal(name.text)) > 1
        if name.type == "THING" or (exact and (is_full or exact[0].type != "PERSON")):
            return exact[:1]
        if speakers := [e for e in exact if e.speaks and not name.role]:
            return speakers[:1]
        found = [e for e in near if e in exact or any(_may_be(name.type, n, e) for n in given)]
        if name.role:
            same = [e for e in found if any(may_share_roles(name.role, r) for r in e.roles)]
            found = same or [e for e in found if not e.roles]
        # "Sam" is the one who has been called that, and not also Samantha.
        return [
            e
            for e in found
            if any(personal(n)[:1] == personal(name.text)[:1] for n in e.proper_names)
        ] or found

    def _by_role(self, name: Name, speaker: str) -> str | None:
        if plain_role(name.role or "") in _MANY:
            return None
        holders = self._holders(name, speaker)
        if holders and not name.is_new:
            return holders[0].key if len(holders) == 1 else None
        if unnamed := [each for each in holders if not each.proper_names]:
            return unnamed[0].key
        if plain_role(name.role or "") in _ONE_AT_A_TIME:
            for former in holders:
                self._drop_role(former, name.role or "")
        entity = self._create(name.text, "PERSON")
        self._learn(entity, filter(None, [role_alias(name, speaker)]), "PERSON")
        return entity.key

    def _holders(self, name: Name, speaker: str) -> list[KnownEntity]:
        if not (alias := role_alias(name, speaker)):
            return []
        role = plain_role(name.role or "")
        whose = alias.removesuffix(name.role or "")
        return [
            entity
            for entity in self._near(role)
            if any(
                n.startswith(whose) and plain_role(role_in(n) or "") == role for n in entity.names
            )
        ]

    def _near(self, text: str) -> list[KnownEntity]:
        said = words(text)
        forms = [*said, *(form for word in said for form in sorted(other_forms(word)))]
        found = {e.key: e for word in forms for e in self._by_word.get(word, ())}
        return [each for key, each in found.items() if key not in self.merged]

    def _create(self, name: str, type: str) -> KnownEntity:
        """The key follows from the name, unless someone else of that name has it."""
        key = entity_key(self._scope_key, name)
        entity = KnownEntity(
            digest(key, new_id("ent")) if key in self._by_key else key, type, [name]
        )
        self._changed[entity.key] = entity
        self._index(entity)
        return entity

    def _learn(self, entity: KnownEntity, names: Iterable[str], type: str) -> None:
        before = list(entity.names), entity.type
        entity.learn(names)
        entity.type = type
        if (entity.names, entity.type) != before:
            self._changed[entity.key] = entity
            self._index(entity)

    def _merge(self, unnamed: KnownEntity, into: KnownEntity) -> None:
        self.merged[unnamed.key] = into.key
        self._learn(into, unnamed.names, into.type)

    def _drop_role(self, entity: KnownEntity, role: str) -> None:
        kept = [n for n in entity.names[1:] if plain_role(role_in(n) or "") != plain_role(role)]
        entity.names = [entity.names[0], *kept]
        self._changed[entity.key] = entity

    def _index(self, entity: KnownEntity) -> None:
        self._by_key[entity.key] = entity
        said = words(" ".join([*entity.names, *map(plain_role, entity.roles)]))
        for word in set(said):
            if entity not in self._by_word[word]:
                self._by_word[word].append(entity)


def _may_be(type: str, name: str, entity: KnownEntity) -> bool:
    if "PERSON" not in (type, entity.type) or not {type, entity.type} <= {"PERSON", "NAME"}:
        is_company = "ORG" in (type, entity.type)
        return is_company and any(may_be_one_company(name, each) for each in entity.proper_names)
    names = entity.proper_names
    surnames = {personal(each)[-1] for each in [name, *names] if len(personal(each)) > 1}
    return len(surnames) < 2 and any(may_be_one_person(name, each) for each in names)
