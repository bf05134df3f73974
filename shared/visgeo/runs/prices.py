"""Counts of tokens, and what they cost."""

from pydantic import Field

from visgeo.rollouts import Completion, Record

_MILLION = 1_000_000


class Tokens(Record):
    """How many tokens a model read and wrote."""

    input: int = 0
    output: int = 0

    @classmethod
    def of(cls, completion: Completion) -> "Tokens":
        """The tokens of a `completion`, as its server counted them."""
        return cls(input=completion.input_tokens, output=completion.output_tokens)

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(input=self.input + other.input, output=self.output + other.output)

    def __sub__(self, other: "Tokens") -> "Tokens":
        return Tokens(input=self.input - other.input, output=self.output - other.output)

    def __bool__(self) -> bool:
        return bool(self.input or self.output)


class Price(Record):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def of(self, tokens: Tokens) -> float:
        """What `tokens` cost, in dollars."""
        return (tokens.input * self.input + tokens.output * self.output) / _MILLION


def dollars(amount: float) -> str:
    """`amount` as text. One under a dollar keeps three digits, so that a small cost does not look like none."""
    if amount >= 1 or not amount:
        return f"${amount:,.2f}"
    decimals = 2 - int(f"{amount:.2e}".partition("e")[2])
    whole, _, fraction = f"{amount:.{decimals}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
