"""What is extracted from one text when it is stored: its entities and its claims."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Name:
    """An entity. `type` is spaCy's label, NAME for another proper noun, or THING.

    `role` is what the person is to the speaker. One who `is_unnamed` is known only by that, and
    one who `is_new` in it is not whoever had the role before.
    """

    text: str
    type: str
    role: str | None = None
    aliases: tuple[str, ...] = ()
    is_unnamed: bool = False
    is_new: bool = False


@dataclass(frozen=True, slots=True)
class Claim:
    """A fact that a text states, and the span of the clause that states it."""

    subject: Name
    predicate: str
    object: Name
    start: int
    end: int

    @property
    def text(self) -> str:
        return f"{self.subject.text} {self.predicate} {self.object.text}"

    def shifted(self, by: int) -> "Claim":
        return replace(self, start=self.start + by, end=self.end + by)


@dataclass(frozen=True, slots=True)
class Extraction:
    names: list[Name]
    claims: list[Claim]

    @property
    def every_name(self) -> list[Name]:
        """Its names, and then those of its claims."""
        return [*self.names, *(end for each in self.claims for end in (each.subject, each.object))]
