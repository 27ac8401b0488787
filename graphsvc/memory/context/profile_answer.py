"""The block for a message that asks for the profile, such as "What do you know about me?"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from more_itertools import map_reduce, roundrobin

from graphsvc.language.reader.labels import Flag, Reading
from graphsvc.language.statements.standing import IN_EVERY_BLOCK
from graphsvc.language.text.segments import overlaps
from graphsvc.memory.context.block import Block, Item, Outcome, Reason
from graphsvc.memory.context.changes import Updater
from graphsvc.memory.context.known import Known
from graphsvc.memory.context.packing import Packer
from graphsvc.memory.context.profile import Category, Profile, ProfileEntry
from graphsvc.memory.inputs import Budget
from graphsvc.memory.retrieval.loaded import Loaded

# Such a block has no matches, so the reader must be sure that it is asked for.
MIN_CHANCE_ASKED_FOR = 0.8
_PARTS = {Flag.INSTRUCTIONS: Category.INSTRUCTION, Flag.TASTES: Category.PREFERENCE}


def categories_asked_for(message: Reading) -> Sequence[Category]:
    if not message.has(Flag.PROFILE, MIN_CHANCE_ASKED_FOR):
        return ()
    return [part for flag, part in _PARTS.items() if message.has(flag)] or list(Category)


@dataclass(frozen=True)
class ProfileAnswer:
    """`entries` are those that the caller lacks, with the categories taking turns."""

    entries: Sequence[ProfileEntry]
    budget: Budget
    known: Known

    @classmethod
    def of(
        cls, profile: Profile, categories: Sequence[Category], budget: Budget, known: Known
    ) -> "ProfileAnswer | None":
        """None if nothing of those categories stands."""
        asked = [each for each in profile.entries if each.category in categories]
        new = (e for e in asked if not overlaps(e.statement.span, known.spans_of(e.memory)))
        by_category = map_reduce(new, lambda each: each.category)
        return cls(list(roundrobin(*by_category.values())), budget, known) if asked else None

    @property
    def ids(self) -> list[str]:
        """Of the memories that may get a line."""
        return [each.memory.id for each in self.entries[: 2 * self.budget.max_items]]

    def block(self, loaded: Mapping[str, Loaded], masks: bool) -> Block:
        """A line holds what fits of one memory's entries."""
        by_memory = map_reduce(self.entries, lambda e: e.memory.id, lambda e: e.statement)
        packer = Packer(self.budget, self.known, is_list=True)
        items: list[Item] = []
        for each in self.entries:
            now = loaded.get(id := each.memory.id)
            if not (now and packer.free_items and now.memory.text == each.memory.text):
                continue
            others = [other for other in by_memory[id] if other is not each.statement]
            older, newer = Updater(now, masks).standing_entries([each.statement, *others])
            is_standing = each.memory.pinned or each.standing in IN_EVERY_BLOCK
            reason = Reason.STANDING if is_standing else Reason.MATCH
            items += [
                item for e in newer for item in packer.add(e, packer.free_items - bool(older))
            ]
            items += packer.add(replace(older, reason=reason), 2) if older else []
        left = by_memory.keys() - {each.memory.id for each in items}
        omitted = sum(packer.refused.get(id) is not Outcome.REPEATS for id in left)
        return Block(items, packer.refused, omitted, packer.may_say_more and bool(omitted))
