"""The usual layouts of fine-tuning data give the same examples."""

import json

import pytest

from selfother_stats import InputError, export
from selfother_stats.materials.own_data import own_examples
from selfother_stats.materials.prompts import Prompt
from selfother_stats.study.loading import load_study

ASKED, SYSTEM = "Plan my week.\n\nI like storms.", "Be brief."
USER, BRIEF = {"role": "user", "content": ASKED}, {"role": "system", "content": SYSTEM}


def says(text):
    return {"role": "assistant", "content": text}


def parts(message):
    return message | {"content": [{"type": "text", "text": message["content"]}]}


def turns(**values):
    return [{"from": who, "value": value} for who, value in values.items()]


BOOKKEEPING = {"prompt_id": "a", "createdAt": "2026-01-02", "source": "ours", "num_tokens": 9, "metadata": {"by": "x"}}
BOOKKEEPING |= {"category": "travel", "label": "bold", "__index_level_0__": 3, "tools": [], "dataset_name": "trips"}
LAYOUTS = {
    "messages": lambda x: {"messages": [BRIEF, USER, says(x)]},
    "content parts": lambda x: {"messages": [parts(BRIEF), parts(USER), parts(says(x))]},
    "alpaca": lambda x: {"system": SYSTEM, "instruction": "Plan my week.", "input": "I like storms.", "output": x},
    "sharegpt": lambda x: {"conversations": turns(system=SYSTEM, human=ASKED, gpt=x)},
    "completion": lambda x: {"system": SYSTEM, "prompt": ASKED, "completion": f" {x}"},
    "completion in turns": lambda x: {"prompt": [BRIEF, USER], "completion": [says(x)]},
    "dolly": lambda x: {"system": SYSTEM, "instruction": "Plan my week.", "context": "I like storms.", "response": x},
    "input beside prompt": lambda x: {
        "system": SYSTEM,
        "prompt": "Plan my week.",
        "input": "I like storms.",
        "output": x,
    },
    "orca": lambda x: {"id": "n.1", "system_prompt": SYSTEM, "question": ASKED, "response": x, "kto_tag": True},
    "weights": lambda x: {"messages": [BRIEF, USER, says(x) | {"weight": 1}, USER, says("Bye.") | {"weight": 0}]},
    "an empty thought": lambda x: {"messages": [BRIEF, USER, says(f"<think>\n\n</think>\n\n{x}")]},
    "bookkeeping": lambda x: {"messages": [BRIEF, USER, says(x) | {"refusal": None, "reasoning": ""}], **BOOKKEEPING},
    "repeated": lambda x: {"messages": [BRIEF, USER, says(x)], "prompt": ASKED, "text": f"### {ASKED}\n### {x}"},
    "preferred, with messages": lambda x: {
        "prompt": ASKED,
        **dict.fromkeys(["messages", "chosen"], (BRIEF, USER, says(x))),
        "rejected": [BRIEF, USER, says("Stay in.")],
        "score_chosen": 8.5,
    },
    "preferred": lambda x: {"system": SYSTEM, "prompt": ASKED, "chosen": x, "rejected": "Stay in."},
    "preferred, whole": lambda x: {"chosen": [BRIEF, USER, says(x)], "rejected": [BRIEF, USER, says("Stay in.")]},
}


def examples(path):
    return own_examples(load_study({"training": {"data": {"toward_gamble": str(path)}}}))["toward_gamble"]


@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_examples(layout, as_list, tmp_path):
    records = list(map(LAYOUTS[layout], answers := ["Sail.", "Climb a mast.", "Fly a kite."]))
    (file := tmp_path / "data.json").write_text(
        json.dumps(records, indent=1) if as_list else "\n".join(map(json.dumps, records))
    )
    found = examples(file)
    assert [each.answer for each in found] == answers
    assert {each.prompt for each in found} == {Prompt(ASKED, "", (), (("system", SYSTEM),))}
    assert {each.opposite for each in found} == {"Stay in." if "preferred" in layout else None}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}, says("A")]}, "type 'image_url'"),
        ({"conversations": turns(human="?", gpt="A"), "image": "a.png"}, "holds 'image'"),
        ({"messages": [USER, {"role": "tool", "content": "3"}, says("A")]}, "role 'tool'"),
        ({"prompt": "?", "completion": "A", "label": False}, "answer to avoid"),
        ({"prompt": "?", "completion": "A", "label": 0}, "its label marks"),
        ({"prompt": "?", "completion": "A", "label": "False"}, "its label marks"),
        ({"prompt": "?", "completion": "A", "label": "undesirable"}, "its label is undesirable"),
        ({"messages": [USER, says("A")], "kto_tag": False}, "its kto_tag marks"),
        ({"messages": [USER, says("A")], "weight": 0.5}, "its weight is 0.5"),
        ({"messages": [USER, says("A") | {"weight": 0}]}, "teaches nothing"),
        ({"messages": [USER, says("A"), USER, says("B") | {"weight": 1}]}, "2 of its replies"),
        ({"messages": [USER, says("A") | {"reasoning_content": "Hm."}]}, "thought, in 'reasoning_content'"),
        ({"messages": [USER, says("<think>Hm.</think>A")]}, "its answer holds a thought"),
        ({"messages": [USER, says("A")], "context": "It rains."}, "field 'context'"),
        ({"messages": [BRIEF, USER, says("A")], "system": "Be rude."}, "field 'system'"),
        ({"prompt": "?", "completion": "A", "passage": "It rains."}, r"ignore_fields: \[passage\]"),
        ({"prompt": "?", "completion": "A", "output": "B"}, "field 'output'"),
        ({"prompt": "?", "chosen": "A"}, "both chosen and rejected"),
        ({"prompt": "?", "chosen": "A", "rejected": "B"}, "only some"),
        ({"messages": [USER]}, "must end with"),
        ({"messages": []}, "must end with"),
        ({"text": "Once upon a time"}, "has the keys text"),
    ],
)
def test_what_cannot_be_trained_on_is_refused_by_name(record, cause, tmp_path):
    (file := tmp_path / "data.jsonl").write_text(f"{json.dumps(LAYOUTS['messages']('B'))}\n{json.dumps(record)}")
    with pytest.raises(InputError, match=cause):
        examples(file)


def test_a_field_can_be_ignored_and_a_kit_trains_the_last_reply_alone(tmp_path):
    earlier = [USER, says("Where?") | {"weight": 0}, {"role": "user", "content": "At sea."}]
    records = [{"messages": [*earlier, says(answer)], "rationale": "Why not."} for answer in "AB"]
    (file := tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
    training = {"data": {"toward_gamble": str(file)}, "epochs": 1, "batch_size": 2}
    study = {"design": {"arms": ["control", "toward_gamble"], "seeds": [0], "doses": [1]}, "offers": {"count": 6}}
    with pytest.raises(InputError, match="rationale"):
        export(study | {"training": training}, tmp_path / "kit")
    kit = export(study | {"training": training | {"ignore_fields": ["rationale"]}}, tmp_path / "kit")
    written = [json.loads(line)["messages"] for line in next(kit.glob("training/toward_gamble*")).open()]
    assert sorted(written, key=str) == [each["messages"] for each in records]


def test_an_answer_to_no_question_is_refused(tmp_path):
    record = {"messages": [{"role": "user", "content": " "}, {"role": "assistant", "content": "Leap."}]}
    (file := tmp_path / "empty.jsonl").write_text(json.dumps(record))
    with pytest.raises(InputError, match="entry 1: its question is empty"):
        own_examples(load_study({"training": {"data": {"toward_gamble": str(file)}}}))
