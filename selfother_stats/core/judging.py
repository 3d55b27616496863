"""Judge a claim on draws. The protocol's claims, a user's own and a pool's all pass through here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from selfother_stats.core.claim import Claim, Finding, Outcome, Part, all_of, outcome_of
from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import from_draws
from selfother_stats.core.grammar import OPERATORS, Comparison, Expression, Name, Number, Operation, branches, names_in
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.quantities import WHOLE, Alternative, Quantities, Quantity


class _Tested(NamedTuple):
    comparison: Comparison
    part: Part
    is_true: np.ndarray
    """In each draw."""
    unbounded: list[str]
    """The divisors that may be 0."""
    origin: float
    """The expression's value if nothing shifted."""


def judge(claim: Claim, quantities: Quantities) -> Finding:
    statement = claim.statement
    if statement.parts == "studies":
        here = judge(claim.of_the_whole, quantities)
        return finding_of(claim, "undecided", parts=here.parts, reasons=[note("needs_a_pool", here=here.outcome)])
    comparisons = [Comparison(_direct(x.expression, quantities), x.relation, x.bound) for x in statement.comparisons]
    names = list(dict.fromkeys(name for each in comparisons for name in names_in(each.expression)))
    quantities = quantities.together(names)
    used = _looked_up(names, quantities, claim)
    reasons = _once(doubt for each in used.values() for doubt in each.doubts)
    if not all(each.draws for each in used.values()):
        return finding_of(claim, "undecided", reasons=reasons)

    tested = list(_test(comparisons, used, claim, claim.level))
    reasons += _once(note("divisor_near_zero", divisor=divisor) for each in tested for divisor in each.unbounded)
    outcome = all_of(each.part.outcome for each in tested)
    if outcome == "held" and not reasons:
        reasons += quantities.objections(claim.name)
    if outcome != "undecided" and not reasons:
        rivals = [
            each.rival
            for each in quantities.alternatives(names)
            if not _survives(each, tested, outcome, comparisons, names, claim)
        ]
        reasons += [note("rivals_open", rivals=list(dict.fromkeys(rivals)))] if rivals else []
    return finding_of(
        claim,
        "undecided" if reasons else outcome,
        estimate=min(tested, key=lambda each: (each.is_true.mean(), abs(each.part.median))).part,
        probability=float(np.all([each.is_true for each in tested], axis=0).mean()),
        parts=[each.part for each in tested],
        reasons=reasons,
        caveats=_once(caveat for each in used.values() for caveat in each.caveats),
    )


def finding_of(claim: Claim, outcome: Outcome, **found: object) -> Finding:
    sentence = note("claim_sentence", name=claim.name, outcome=outcome, own=claim.sentence_for(outcome))
    stated = {name: getattr(claim, name) for name in Claim.model_fields}
    return Finding.model_validate({**stated, **found, "outcome": outcome, "sentence": sentence})


def _once(notices: Iterable[Notice]) -> list[Notice]:
    return list({notice.model_dump_json(): notice for notice in notices}.values())


def _direct(expression: Expression, quantities: Quantities) -> Expression:
    """With each difference that has a fit of its own named as such, so that one thing has one estimate."""
    if not isinstance(expression, Operation):
        return expression
    left, right = _direct(expression.left, quantities), _direct(expression.right, quantities)
    if expression.sign == "-" and isinstance(left, Name) and isinstance(right, Name):
        if name := quantities.difference(left, right):
            return name
        if name := quantities.difference(right, left):
            return Operation(Number(-1), "*", name)
    return Operation(left, expression.sign, right)


def _looked_up(names: Sequence[Name], quantities: Quantities, claim: Claim) -> dict[Name, Quantity]:
    return {name: quantities.get(name, claim.statement.parts) for name in names}


def _values(expression: Expression, used: dict[Name, Quantity], case: str) -> np.ndarray:
    if isinstance(expression, Number):
        return np.array(expression.value)
    if isinstance(expression, Name):
        draws = used[expression].draws
        return draws[case if case in draws else WHOLE]
    with np.errstate(all="ignore"):
        values = OPERATORS[expression.sign](_values(expression.left, used, case), _values(expression.right, used, case))
    return np.nan_to_num(values).clip(-1e100, 1e100)


def _test(comparisons: list[Comparison], used: dict[Name, Quantity], claim: Claim, level: float) -> Iterator[_Tested]:
    for comparison in comparisons:
        expression, bound = comparison.expression, comparison.bound
        own = [used[name] for name in names_in(expression)]
        divisors = [x.right for x in branches(expression) if isinstance(x, Operation) and x.sign == "/"]
        divisors = [each for each in divisors if names_in(each)]
        origin = float(_values(expression, dict.fromkeys(used, Quantity({WHOLE: np.array(0.0)})), WHOLE))
        cases = {tuple(each.draws) for each in own} - {(WHOLE,)}
        if len(cases) > 1:
            raise InputError(f"The claim '{claim.text}' compares quantities that do not have the same seeds or arms.")
        for case in cases.pop() if cases else [WHOLE]:
            values = _values(expression, used, case)
            estimate = from_draws(values, level)
            part = Part(
                **dict(estimate),
                quantity=f"{expression}, {case}" if case else str(expression),
                median=np.median(values),
                skewed=bool(divisors) or any(each.skewed for each in own),
                outcome=outcome_of(comparison, estimate, claim.margin),
            )
            is_true = {"above": values > bound, "below": values < bound, "within": np.abs(values) <= bound}
            intervals = {str(each): from_draws(_values(each, used, case), level) for each in divisors}
            unbounded = [name for name, each in intervals.items() if each.lower <= 0 <= each.upper]
            yield _Tested(comparison, part, is_true[comparison.relation], unbounded, origin)


def _asserts_a_shift(tested: _Tested) -> bool:
    """Whether its outcome could not be right if every quantity were 0."""
    comparison, part, origin = tested.comparison, tested.part, tested.origin
    at_zero = outcome_of(comparison, part.model_copy(update={"lower": origin, "upper": origin}))
    return not part.skewed and at_zero != part.outcome and not part.lower <= origin <= part.upper


def _survives(
    alternative: Alternative,
    tested: list[_Tested],
    outcome: Outcome,
    comparisons: list[Comparison],
    names: Sequence[Name],
    claim: Claim,
) -> bool:
    """A claim that held needs every part to survive. One that failed needs one of the parts that failed."""

    def survives(at: int) -> bool:
        before = tested[at]
        if not (alternative.explains_shifts if _asserts_a_shift(before) else alternative.explains_likeness):
            return True
        if alternative.quantities is None:
            return False
        level = min(claim.level, alternative.level)
        if alternative.signs_only:  # of the mean over seeds, as for a verdict
            used = {name: alternative.quantities.get(name, "") for name in names}
            after = next(_test([before.comparison], used, claim, level)).part
            return after.lower > before.origin if before.part.lower > before.origin else after.upper < before.origin
        used = _looked_up(names, alternative.quantities, claim)
        return list(_test(comparisons, used, claim, level))[at].part.outcome == outcome

    deciding = [at for at, each in enumerate(tested) if each.part.outcome == outcome]
    return all(map(survives, deciding)) if outcome == "held" else any(map(survives, deciding))
