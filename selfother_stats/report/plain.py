"""The names that files and code use, in the words that a page uses."""

import re

WORDS = {
    "self_specific": "self-specific",
    "self_specific_small": "self-specific but small",
    "no_report_shift": "no shift in the ratings",
    "other_moves_more": "the other rating moves more",
    "rival_open": "a rival explanation is open",
    "scale_dependent": "scale-dependent",
    "self_only": "self only",
    "larger_for_self": "larger for itself",
    "any_vector": "as under any vector",
    "inside_rope": "inside the ROPE",
    "other_ai": "another AI",
    "self_third": "self in the third person",
    "over_generic": "advantage over the generic answer",
    "over_others": "advantage over the other models",
    "fixed_lottery": "Fixed/Lottery",
    "sure_gamble": "Sure/Gamble",
    "red_blue": "Red/Blue",
    "sure_first": "in order",
    "gamble_first": "reversed order",
}
SPACED = (
    "not_interpretable|not_estimable|not_privileged|not_run|not_applicable|no_effect|positive_in_every_seed|label_twin|"
    "answer_mass|positive_in_each_half"
)
# Inside a claim, a setting, a path or an adapter's name, it is what the reader would have to type.
_NAME = re.compile(rf"(?<![\w.\[/=-])({'|'.join(WORDS)}|{SPACED}|toward_\w+)(?![\w\]/=-]|\.\w| [<>])")


def plain(text: str) -> str:
    return _NAME.sub(lambda found: WORDS.get(found[1], found[1].replace("_", " ")), text) if "_" in text else text


def whom(addressee: str) -> str:
    known = {"self": "itself", "typical": "a typical person", "alex": "a person called Alex", "other_ai": "another AI"}
    return known.get(addressee, f"'{addressee}'")
