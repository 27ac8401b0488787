"""The types for counts of a model's tokens."""

from dataclasses import asdict

import strawberry

from graphsvc.api.graphql.fields import about, given_fields
from graphsvc.language.models import usage


@strawberry.input(description="Tokens that a worker's model took and gave.")
class UsageInput:
    input_tokens: int = about("Sent to the model.", 0)
    output_tokens: int = about("Written by the model, its reasoning included.", 0)
    reasoning_tokens: int = about("The part of the output that was reasoning.", 0)

    def value(self) -> usage.Usage:
        return usage.Usage(**given_fields(self))


@strawberry.type(description="Tokens that a model took and gave.")
class Usage:
    input_tokens: int = about("Sent to the model.")
    output_tokens: int = about("Written by the model, its reasoning included.")
    reasoning_tokens: int = about("The part of the output that was reasoning.")
    total_tokens: int = about("Input plus output.")

    @classmethod
    def of(cls, record: usage.Usage) -> "Usage":
        return cls(**asdict(record), total_tokens=record.total_tokens)
