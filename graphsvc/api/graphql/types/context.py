"""The types of search results, context blocks and prompts."""

from typing import Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.graphql.fields import about, given_fields
from graphsvc.api.graphql.types.memory import Memory
from graphsvc.memory import inputs, records
from graphsvc.memory.context import block, explanation, profile, prompt
from graphsvc.memory.retrieval import retriever

SectionName = prompt.SectionName
strawberry.enum(SectionName, description="The parts of a prompt, in their order.")
ItemReason = block.Reason
strawberry.enum(
    ItemReason,
    name="ItemReason",
    description="STANDING is a pin, an instruction or a safety limit, and is shown for any "
    "message. MATCH bears on the message. REPLACEMENT is a later statement that may change a "
    "match.",
)
Outcome = block.Outcome
strawberry.enum(Outcome, description="Whether a memory is in a block, and if not, why not.")
ProfileCategory = profile.Category
strawberry.enum(
    ProfileCategory, name="ProfileCategory", description="The kinds of lasting statement."
)


@strawberry.input(description="How large a block may be.")
class BudgetInput:
    max_chars: int = about(
        "For the whole block, with its header and labels.", inputs.Budget.max_chars
    )
    max_items: int = about("The most lines, not counting the header.", inputs.Budget.max_items)
    max_item_chars: int = about("For one excerpt.", inputs.Budget.max_item_chars)


@strawberry.input(description="What the agent may spend and use in this session.")
class SessionInput:
    budget: str | None = about('What it may spend, in words, such as "5 USD".', UNSET)
    permissions: list[str] | None = about("What it is allowed to do.", UNSET)
    accounts: list[str] | None = about("The accounts that it may use.", UNSET)


@strawberry.type(description="A search result. Its signals, by name, add up to its score.")
class Hit:
    memory: Memory = about("What was found.")
    score: float = about("Higher is better. It compares only within one question.")
    signals: JSON = about("Each signal's share of the score, by name.")

    @classmethod
    def of(cls, hit: retriever.Hit) -> "Hit":
        ranked = hit.ranked
        return cls(memory=Memory.of(hit.memory), score=ranked.score, signals=JSON(ranked.signals))


@strawberry.type(description="One line of a block.")
class ContextItem:
    text: str = about("The excerpt, without its label.")
    line: str = about("As it is shown in the block, with its date and speaker.")
    score: float = about("Higher is better. It compares only within one question.")
    signals: JSON = about("Each signal's share of the score, by name.")
    reason: ItemReason = about("Why it is in the block.")
    continued: bool = about(
        "It carries on the item before it, with nothing between: a sentence or a command that is "
        "too long for one item."
    )
    key: str = about("Names what this item shows, for `known`. An edit to its memory changes it.")
    record: strawberry.Private[records.Memory]

    @classmethod
    def of(cls, item: block.Item) -> "ContextItem":
        values: dict[str, Any] = vars(item) | {"signals": JSON(item.signals)}
        return cls(record=values.pop("memory"), **values)

    @strawberry.field(description="The memory that it was cut from.")
    def memory(self) -> Memory:
        return Memory.of(self.record)


@strawberry.type(description="A memory block. Empty when nothing relevant is known.")
class Context:
    text: str = about("The block, to put into a prompt as it is.")
    items: list[ContextItem] = about("Its lines, each with its memory.")
    profile: str = about("The profile block's text. It is empty unless profileChars was given.")
    omitted: int = about("How many matches were left out for lack of room.")

    @classmethod
    def of(cls, record: block.Block | block.ProfileBlock) -> "Context":
        return cls(
            text=record.text,
            items=list(map(ContextItem.of, record.items)),
            profile=record.profile.text if isinstance(record, block.Block) else "",
            omitted=record.omitted,
        )


@strawberry.type(description="Why a memory is, or is not, in a block.")
class Explanation:
    outcome: Outcome = about("The main reason.")
    detail: str = about("The reason, in a sentence.")
    rank: int | None = about("Its place among the candidates, from 1, if it was one.")
    score: float | None = about("Higher is better. It compares only within one question.")
    signals: JSON | None = about("Each signal's share of the score, by name.")

    @classmethod
    def of(cls, record: explanation.Explanation) -> "Explanation":
        return cls(**vars(record))


@strawberry.type(description="A lasting instruction, limit, taste or attribute.")
class ProfileEntry:
    text: str = about("The statement, in its source's words.")
    category: ProfileCategory = about("What sort of thing it is.")
    source: Memory = about("The memory that states it.")

    @classmethod
    def of(cls, entry: profile.ProfileEntry) -> "ProfileEntry":
        return cls(text=entry.text, category=entry.category, source=Memory.of(entry.memory))


@strawberry.type(description="One part of a prompt.")
class Section:
    name: SectionName = about("Which part it is.")
    text: str = about("Its text, as it is in the prompt.")


@strawberry.type(description="A system block: its sections, with a blank line between them.")
class Prompt:
    text: str = about("To send as the system message.")
    sections: list[Section] = about("Those that are present, in order.")
    context: Context = about("The memory block that is in it.")

    @classmethod
    def of(cls, record: prompt.Prompt) -> "Prompt":
        sections = [Section(name=name, text=text) for name, text in record.sections.items()]
        return cls(text=record.text, sections=sections, context=Context.of(record.block))


def budget_of(given: BudgetInput | None) -> inputs.Budget:
    return inputs.Budget(**given_fields(given))


def session_of(given: SessionInput | None) -> prompt.Session:
    return prompt.Session(**given_fields(given))
