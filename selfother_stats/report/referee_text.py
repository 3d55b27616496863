"""The multiverse and the Bayes factor, each in a sentence or two."""

from selfother_stats.experiments.self_other.check_results import BayesFactor, Multiverse
from selfother_stats.experiments.self_other.slope_results import SlopeResults


def option_text(choice: str, option: str) -> str:
    return option if choice == "exclusions" and option != "as analysed" else f"{choice}: {option}"


def multiverse_text(found: Multiverse) -> str:
    own, total = found.specifications[0].reading, len(found.specifications)
    same = sum(row.reading == own for row in found.specifications)
    text = f"{same} of {total} specifications read {own}, as the analysis's own choices do."
    if alone := [
        f"'{option_text(row.choice, row.option)}' gives {row.alone}" for row in found.influence if row.alone != own
    ]:
        return f"{text} One choice is enough to change that: {'; '.join(alone)}."
    if same == total:
        return f"{text} No choice changes that."
    most = found.influence[0]
    option = option_text(most.choice, most.option)
    return f"{text} No one choice changes that. Together with others, '{option}' does so most often."


def bayes_factor_value(row: BayesFactor) -> str:
    value = f"{row.value:.2g}" if row.value < 99 else f"{float(f'{row.value:.2g}'):,.0f}"
    return f"{row.bound.replace('_', ' ')} {value}" if row.bound else value


def bayes_factor_text(results: SlopeResults) -> str:
    rows, prior = results.bayes_factors, results.options.as_study().analysis.priors.slope
    own = min(rows, key=lambda row: abs(row.prior_sd - prior))
    ends = " and ".join(f"{bayes_factor_value(row)} at {row.prior_sd:g}" for row in (rows[0], rows[-1]))
    return f"For the ROPE it is {bayes_factor_value(own)} with a prior SD of {own.prior_sd:g}; it is {ends}."
