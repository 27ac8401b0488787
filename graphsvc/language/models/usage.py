"""Counts of a model's tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Usage:
    """Reasoning tokens are a part of the output tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0

    @classmethod
    def of(cls, node: Mapping[str, Any]) -> "Usage":
        return cls(node["inputTokens"], node["outputTokens"], node["reasoningTokens"])

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        return self + Usage(-other.input_tokens, -other.output_tokens, -other.reasoning_tokens)

    @property
    def attributes(self) -> dict[str, int]:
        """For the one span that spent them, so that a sum over a trace counts them once."""
        return {
            "gen_ai.usage.input_tokens": self.input_tokens,
            "gen_ai.usage.output_tokens": self.output_tokens,
            "gen_ai.usage.total_tokens": self.total_tokens,
            "gen_ai.usage.reasoning.output_tokens": self.reasoning_tokens,
        }

    @property
    def subtotals(self) -> dict[str, int]:
        """For a span whose descendants spent them."""
        return {name.replace("gen_ai", "graphsvc"): n for name, n in self.attributes.items()}


@dataclass
class UsageMeter:
    """Adds up what a piece of work spends, so that it is known even if the work fails."""

    usage: Usage = Usage()


def estimate_tokens(*messages: str) -> int:
    """Four bytes a token, which also suits CJK, and four tokens a message."""
    return sum(-(-len(text.encode()) // 4) + 4 for text in messages)
