"""The grammar of claims. A claim's text becomes a tree, which is evaluated on draws and never run as code."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from selfother_stats.core.errors import InputError

GRAMMAR = r"""
claim: test ("and"i test)* [EVERY_SEED | EACH_HALF | EVERY_STUDY]
test: sum (">" | ">=" | "≥") sum          -> above
    | sum ("<" | "<=" | "≤") sum          -> below
    | sum "within"i ("±" | "+/-")? NUMBER ["of"i sum] -> within
?sum: product | sum PLUS_OR_MINUS product -> operation
?product: atom | product TIMES_OR_OVER atom -> operation
?atom: NUMBER                             -> number
    | PLUS_OR_MINUS atom                  -> signed
    | WORD ["[" LABEL ("," LABEL)* "]"]   -> name
    | "(" sum ")"
EVERY_SEED: /,?\s*in\s+every\s+seed/i
EVERY_STUDY: /,?\s*in\s+every\s+(study|lab)/i
EACH_HALF: /,?\s*in\s+(each\s+half|both\s+halves)/i
PLUS_OR_MINUS: "+" | "-"
TIMES_OR_OVER: "*" | "/"
WORD: /[^\W\d]\w*/
LABEL: /"[^"]*"|'[^']*'|[^\s,\]"'][^,\]]*/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?/i
%ignore /\s+/
"""
AS_TYPED = str.maketrans("\u2212\u2013\u00d7\u201c\u201d\u2018\u2019", "--*\"\"''")
"""What a word processor makes of a minus, a times sign and quotes."""
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
LONGEST = 400
EXAMPLES = "'slope[self] - slope[typical] > 0.1', 'difference within 0.25' or 'difference > 0 in each half'"
Parts = Literal["", "seeds", "halves", "studies"]
"""What a claim must hold in: the whole study, every seed, each half of the seeds, or every study of a pool."""
ENDINGS: dict[str, Parts] = {"EVERY_SEED": "seeds", "EACH_HALF": "halves", "EVERY_STUDY": "studies"}


@dataclass(frozen=True)
class Number:
    value: float

    def __str__(self) -> str:
        return f"{self.value:g}"


@dataclass(frozen=True)
class Name:
    """A quantity, such as `slope[self, dpo]`."""

    word: str
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.word}[{', '.join(map(_quoted, self.labels))}]" if self.labels else self.word

    @property
    def key(self) -> tuple[str, ...]:
        """The order of its labels means nothing."""
        return self.word, *sorted(self.labels)


@dataclass(frozen=True)
class Operation:
    left: "Expression"
    sign: str
    right: "Expression"

    def __str__(self) -> str:
        left, right = (f"({each})" if isinstance(each, Operation) else each for each in (self.left, self.right))
        return f"{left} {self.sign} {right}"


Expression = Number | Name | Operation


@dataclass(frozen=True)
class Comparison:
    """That an expression lies above or below a bound, or within that much of 0."""

    expression: Expression
    relation: Literal["above", "below", "within"]
    bound: float


@dataclass(frozen=True)
class Statement:
    comparisons: tuple[Comparison, ...]
    """All must be true."""
    parts: Parts

    @property
    def names(self) -> list[Name]:
        return list(dict.fromkeys(name for each in self.comparisons for name in names_in(each.expression)))


def _quoted(label: str) -> str:
    return f'"{label}"' if "," in label or "]" in label or label != label.strip() else label


def branches(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Operation):
        yield from branches(expression.left)
        yield from branches(expression.right)


def names_in(expression: Expression) -> list[Name]:
    return [each for each in branches(expression) if isinstance(each, Name)]


@v_args(inline=True)
class _ToStatement(Transformer[Token, Statement]):
    def claim(self, *found: Any) -> Statement:
        *comparisons, ending = found
        if ending is None:
            return Statement(tuple(comparisons), "")
        return Statement(tuple(comparisons), ENDINGS[ending.type])

    def above(self, left: Expression, right: Expression) -> Comparison:
        if isinstance(right, Number):
            return Comparison(left, "above", right.value)
        if isinstance(left, Number):
            return Comparison(right, "below", left.value)
        return Comparison(Operation(left, "-", right), "above", 0)

    def below(self, left: Expression, right: Expression) -> Comparison:
        return self.above(right, left)

    def within(self, left: Expression, bound: Token, centre: Expression | None) -> Comparison:
        return Comparison(left if centre is None else Operation(left, "-", centre), "within", float(bound))

    def operation(self, left: Expression, sign: Token, right: Expression) -> Expression:
        if sign == "/" and right == Number(0):
            raise InputError("it divides by 0")
        if isinstance(left, Number) and isinstance(right, Number):
            if abs(value := OPERATORS[sign](left.value, right.value)) > 1e200:
                raise InputError("a number in it is too large")
            return Number(value)
        return Operation(left, str(sign), right)

    def signed(self, sign: Token, operand: Expression) -> Expression:
        return operand if sign == "+" else self.operation(Number(-1), Token("TIMES", "*"), operand)

    def number(self, digits: Token) -> Number:
        return Number(float(digits))

    def name(self, word: Token, *labels: Token | None) -> Name:
        return Name(str(word), tuple(each[1:-1] if each[0] in "'\"" else each.strip() for each in labels if each))


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="claim", parser="lalr", transformer=_ToStatement())


def without_ending(text: str) -> str:
    """The same claim about a whole."""
    return re.sub(r"(?i),?\s*in\s+(every|each|both)\s+\w+\s*$", "", text)


@lru_cache(maxsize=256)
def parse(text: str) -> Statement:
    if len(text) > LONGEST:
        raise InputError(f"A claim may have at most {LONGEST} characters. Split '{text[:40]}...' into several")
    plain = unicodedata.normalize("NFC", text).translate(AS_TYPED)
    try:
        statement: Any = _parser().parse(plain)
    except UnexpectedInput as error:
        ended = getattr(error, "token", None) is not None and error.token.type == "$END"  # type: ignore[attr-defined]
        where = "it ends too soon" if ended else f"'{plain[error.pos_in_stream :][:20]}' is not understood"
        raise InputError(f"The claim '{text}' cannot be read: {where}. Write one like {EXAMPLES}") from None
    except InputError as error:
        raise InputError(f"The claim '{text}' cannot be read: {error}") from None
    if not all(names_in(each.expression) for each in statement.comparisons):
        raise InputError(f"The claim '{text}' compares numbers alone. Write one like {EXAMPLES}")
    return statement
