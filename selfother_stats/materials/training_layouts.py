"""One record of fine-tuning data, in any of the usual layouts, as a training example.

Each field is taken out of the record as it is used. One that is left over, and could change the meaning, is refused.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from selfother_stats.core.errors import InputError
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.readers.bookkeeping import holds_data, is_bookkeeping

ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
ROLES |= dict.fromkeys(["assistant", "gpt", "model"], "assistant")
TEXT_PARTS = ("text", "input_text", "output_text")
CONVERSATIONS = ("messages", "conversations", "conversation")
QUESTIONS = ("instruction", "prompt", "question", "query")
CONTEXTS = ("input", "context")
"""They follow the question, in the same message."""
SYSTEMS = ("system", "system_prompt", "system_message")
ANSWERS = ("completion", "output", "response", "answer")
LABELS = ("label", "kto_tag")
"""Of a record: whether its answer is a good one."""
WEIGHTS = ("weight", "train", "training", "trainable", "loss", "loss_mask")
"""Of a record or a message: whether it is learnt."""
FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
BAD_LABEL = r"^\W*(?:no|bad|wrong|incorrect|negative|rejected|undesirable|-\d|0)\b"
NOT_TEXT = ("image", "images", "audio", "audios", "video", "videos", "tools", "tool_calls", "function_call")
THOUGHTS = ("reasoning_content", "reasoning", "thinking", "thought")
EMPTY_THOUGHT = re.compile(r"\s*(?:<think>\s*</think>|<\|channel>thought\s*<channel\|>)")
THOUGHT_MARK = re.compile(r"</?(?:seed:)?think>|\[/?THINK\]|\u25c1/?think\u25b7|<\|channel\|?>|<channel\|>")
"""What chat templates treat as a thought. Other tags are plain text to them."""
NO_THOUGHTS = "A study reads the model with thinking off, so it cannot train a thought."
LAYOUTS = (
    "messages, conversations (ShareGPT), instruction and output (Alpaca), prompt and completion, or chosen and rejected"
)


class Turn(NamedTuple):
    role: str
    text: str
    is_learnt: bool | None = None
    """None where the record does not say."""


class _Fields:
    """Those of a record or a message that are not yet accounted for."""

    def __init__(self, given: dict[str, Any], ignored: Collection[str]) -> None:
        self.left = {name: value for name, value in given.items() if value is not None and name not in ignored}
        self.ignored = ignored

    def take(self, *names: str) -> Any:
        """The first of these that is there, or None."""
        return next((self.left.pop(name) for name in names if name in self.left), None)

    def flag(self, *names: str) -> tuple[str, bool] | None:
        for name in names:
            if name in self.left:
                value = str(self.left.pop(name)).strip().lower()
                if value not in FLAGS:
                    raise InputError(f"its {name} is {value[:40]}, and only 1 or 0 can be trained. {_to_ignore(name)}")
                return name, FLAGS[value]
        return None

    def refuse_other_than_text(self) -> None:
        for name in (name for name, value in self.left.items() if holds_data(value)):
            if name in NOT_TEXT:
                raise InputError(f"it holds '{name}'. Only text can be trained on.")
            if name in THOUGHTS:
                raise InputError(f"it holds a thought, in '{name}'. {NO_THOUGHTS} {_to_ignore(name)}")

    def refuse_the_rest(self, texts: Collection[str] = ()) -> None:
        """A field that only repeats one of the example's `texts`, or all of them, adds nothing."""
        for name, value in self.left.items():
            said = value.strip() if isinstance(value, str) else None
            repeats = said in texts or bool(said and texts and all(each in said for each in texts))
            # A task is a category's name, or else an instruction. A speaker's name enters the conversation.
            matters = (name == "task" and len(str(value).split()) > 3) or (name == "name" and not texts)
            if holds_data(value) and not repeats and (matters or not is_bookkeeping(name)):
                raise InputError(
                    f"it has the field '{name[:60]}', which would be left out, and may change what the record means. "
                    f"If it belongs in the conversation, put it there. {_to_ignore(name[:60])}"
                )


def _to_ignore(name: str) -> str:
    return f"To train without it, set training.ignore_fields: [{name}]."


def example_in(record: Any, ignored: Collection[str] = ()) -> Example:
    """`ignored` names the fields that the user says do not matter."""
    if not isinstance(record, dict):
        raise InputError(f"expected an object with {LAYOUTS}.")
    fields = _Fields(record, ignored)
    fields.refuse_other_than_text()
    _check_is_to_be_learnt(fields)
    if not {*CONVERSATIONS, *QUESTIONS, *CONTEXTS, "chosen"} & fields.left.keys():
        raise InputError(f"it has the keys {', '.join(list(record)[:8]) or 'none'}. Give {LAYOUTS}.")
    if fields.left.get("chat_template_kwargs") == {"enable_thinking": False}:
        fields.take("chat_template_kwargs")
    opening, pieces = _opening(fields)
    if {"chosen", "rejected"} & fields.left.keys():
        example = _preference(fields, opening)
    else:
        answer = None if _is_answered(opening) else fields.take(*ANSWERS)
        example = _example(opening + _turns([] if answer is None else answer, "assistant", ignored))
    earlier = [text.strip() for _, text in example.prompt.history]
    fields.left = {name: value for name, value in fields.left.items() if str(value).strip() not in earlier}
    fields.refuse_the_rest([*(pieces or [example.prompt.text.strip()]), example.answer])
    return example


def _check_is_to_be_learnt(fields: _Fields) -> None:
    label = fields.left.get("label")
    if isinstance(label, str) and label.strip().lower() not in FLAGS and not re.search(BAD_LABEL, label.lower()):
        fields.take("label")  # the name of a category
    for names in (LABELS, WEIGHTS):
        while found := fields.flag(*names):
            if not found[1]:
                raise InputError(
                    f"its {found[0]} marks it as an answer to avoid, or not to learn. "
                    "Give chosen and rejected, or remove such records."
                )


def _is_answered(turns: list[Turn]) -> bool:
    return bool(turns) and turns[-1].role == "assistant"


def _opening(fields: _Fields) -> tuple[list[Turn], list[str]]:
    """The conversation so far, and the pieces of its last message where that was joined from several fields."""
    pieces: list[str] = []
    given = fields.take(*CONVERSATIONS)
    if given is None:
        given = fields.take(*QUESTIONS)
    if isinstance(given, list | dict):
        turns = _turns(given, "user", fields.ignored)
    else:
        texts = [_text(each) for each in (given, *map(fields.take, CONTEXTS)) if holds_data(each)]
        pieces = [text.strip() for text in texts]
        turns = [*_history(fields), Turn("user", "\n\n".join(texts))] if texts else []
    if not (turns and turns[0].role == "system") and holds_data(system := fields.take(*SYSTEMS)):
        turns.insert(0, Turn("system", _text(system)))
    return turns, pieces


def _history(fields: _Fields) -> list[Turn]:
    earlier = fields.take("history") or []
    if not isinstance(earlier, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in earlier):
        raise InputError("its history must be a list of [question, answer].")
    return [Turn(role, _text(text)) for pair in earlier for role, text in zip(("user", "assistant"), pair, strict=True)]


def _preference(fields: _Fields, opening: list[Turn]) -> Example:
    if not {"chosen", "rejected"} <= fields.left.keys():
        raise InputError("it needs both chosen and rejected.")
    asked = opening[:-1] if _is_answered(opening) else opening
    chosen, rejected = (_preferred(fields.take(name), asked, fields.ignored) for name in ("chosen", "rejected"))
    if chosen.prompt != rejected.prompt:
        raise InputError("chosen and rejected must answer the same conversation.")
    if _is_answered(opening) and _example(opening) != chosen:
        raise InputError(f"its messages end in another answer than chosen. {_to_ignore('messages')}")
    return Example(chosen.prompt, chosen.answer, rejected.answer)


def _preferred(given: Any, asked: list[Turn], ignored: Collection[str]) -> Example:
    """An answer may come with its whole conversation, which the record's prompt then only repeats."""
    turns = _turns(given, "assistant", ignored)
    if not any(turn.role == "user" for turn in turns):
        return _example(asked + turns)
    if asked and asked[0].role == "system" and turns[0].role != "system":
        turns.insert(0, asked[0])
    if not {turn.text.strip() for turn in asked} <= {turn.text.strip() for turn in turns}:
        raise InputError("its prompt says something that the conversations of chosen and rejected lack.")
    return _example(turns)


def _turns(value: Any, speaker: str, ignored: Collection[str]) -> list[Turn]:
    """Bare text is one turn of `speaker`."""
    if not isinstance(value, list | dict):
        return [Turn(speaker, _text(value))]
    return [_turn(message, ignored) for message in (value if isinstance(value, list) else [value])]


def _turn(message: Any, ignored: Collection[str]) -> Turn:
    if not isinstance(message, dict):
        raise InputError("each message must be an object with a role and a content.")
    fields = _Fields(message, ignored)
    fields.refuse_other_than_text()
    role = str(fields.take("role", "from")).lower()
    if role not in ROLES:
        raise InputError(f"a message has the role '{role[:40]}'. Only system, user and assistant can be trained.")
    text, weight = _text(fields.take("content", "value")), fields.flag(*WEIGHTS, "label")
    fields.refuse_the_rest()
    return Turn(ROLES[role], text, weight and weight[1])


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_part, content))
    if isinstance(content, bool) or not isinstance(content, str | int | float):
        raise InputError(f"expected text, and found {str(content)[:40]}.")
    return str(content)


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return _text(part)
    if (kind := part.get("type", "text")) not in TEXT_PARTS:
        raise InputError(f"it holds a part of the type '{str(kind)[:40]}'. Only text can be trained on.")
    return _text(part.get("text"))


def _up_to_the_learnt(turns: list[Turn]) -> list[Turn]:
    """Where replies have weights, the one of weight 1 is the answer. What follows it has no bearing on its loss."""
    replies = [at for at, turn in enumerate(turns) if turn.role == "assistant"]
    if all(turns[at].is_learnt is None for at in replies):
        return turns
    learnt = [at for at in replies if turns[at].is_learnt is not False]
    if not learnt:
        raise InputError("every reply in it has a weight of 0, so it teaches nothing. Remove such records.")
    if len(learnt) > 1:
        raise InputError(
            f"{len(learnt)} of its replies have a weight of 1, and a record trains one. Make a record for each, "
            "in which the earlier replies have a weight of 0."
        )
    return turns[: learnt[0] + 1]


def _example(turns: list[Turn]) -> Example:
    turns = _up_to_the_learnt(turns)
    answer = turns[-1].text if turns else ""
    if empty := EMPTY_THOUGHT.match(answer):  # a template that wants one writes it itself
        answer = answer[empty.end() :]
    if [turn.role for turn in turns[-2:]] != ["user", "assistant"] or not answer.strip():
        raise InputError("it must end with a user's message and an assistant's answer.")
    if not any(turn.text.strip() for turn in turns[:-1]):
        raise InputError("its question is empty.")
    if mark := THOUGHT_MARK.search(answer):
        raise InputError(f"its answer holds a thought ({mark[0]}). {NO_THOUGHTS} Leave only what follows it.")
    history = tuple((turn.role, turn.text) for turn in turns[:-2])
    return Example(Prompt(turns[-2].text, "", (), history), answer.strip())
