"""What is extracted from one text when it is stored: its entities and its claims."""

from dataclasses import dataclass, replace
from typing import Literal

Topic = Literal["home", "employer", "job", "liking"]


@dataclass(frozen=True, slots=True)
class Name:
    """An entity. `type` is spaCy's label, NAME for another proper noun, or THING."""

    text: str
    type: str


@dataclass(frozen=True, slots=True)
class Claim:
    """A fact that a text states, and the span of the clause that states it.

    Only a claim with a topic can be superseded. `holds` is false where it says that the
    subject has left, quit or dislikes the object. `replaces` is true where it says that the
    object has taken another's place.
    """

    subject: Name
    predicate: str
    object: Name
    start: int
    end: int
    topic: Topic | None = None
    holds: bool = True
    replaces: bool = False

    @property
    def text(self) -> str:
        return f"{self.subject.text} {self.predicate} {self.object.text}"

    def shifted(self, by: int) -> "Claim":
        return replace(self, start=self.start + by, end=self.end + by)


@dataclass(frozen=True, slots=True)
class Extraction:
    names: list[Name]
    claims: list[Claim]
