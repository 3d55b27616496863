"""Sample the untrained model's reasons for the content-cue check, and keep them, so that its prompts stay fixed."""

import json
import re
from dataclasses import asdict

import torch

from selfother_stats._files import digest, write_json
from selfother_stats._progress import say
from selfother_stats.data_collection import losses
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.store import Store
from selfother_stats.data_collection.tables import Asked
from selfother_stats.materials.content_cue import Choice, Reason, Reasons, cue_choices, cue_items, cue_size
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study

TEMPERATURE, MOST_TOKENS = 0.7, 32


class ContentCue:
    def __init__(self, study: Study, wording: Wording, base: LanguageModel, kept: Store) -> None:
        self.study, self.wording, self.base = study, wording, base
        self.choices = cue_choices(study, wording) if wording.content_cue else []
        how = [[choice.prompt.id for choice in self.choices], wording.parts().get("content_cue")]
        self.file = kept.reasons_file([*how, study.content_cue.histories])

    def _stored(self) -> Reasons | None:
        try:
            stored = json.loads(self.file.read_bytes())
            return {name: [[Reason(**each) for each in row] for row in rows] for name, rows in stored.items()}
        except (FileNotFoundError, ValueError, TypeError, AttributeError):
            return None

    def asked(self) -> Asked:
        """Nothing, until the reasons have been sampled."""
        reasons = self._stored()
        return [("content_cue", cue_items(self.study, self.wording, reasons))] if reasons else []

    def work_left(self) -> int:
        """The reads that `asked` does not yet show."""
        return 0 if self._stored() else cue_size(self.study, self.wording)

    def sample(self) -> None:
        if not self.work_left():
            return
        with self.base.adapted(None), torch.no_grad():
            say("Sampling the model's reasons for the content-cue check")
            own = [self._scored(choice, self._sampled(choice)) for choice in self.choices]
            given = [self._matched(choice, reasons) for choice, reasons in zip(self.choices, own, strict=True)]
        found = {"own": own, "paraphrase": given}
        write_json(self.file, {name: [list(map(asdict, row)) for row in rows] for name, rows in found.items()})

    def _sampled(self, choice: Choice) -> list[str]:
        """A reason for each history, up to its first full stop. A model's own sampling defaults are overridden."""
        chat, model = self.base.chat, self.base.model
        tokens = torch.tensor([chat.last_token(choice.prompt).tokens], device=model.device)
        torch.manual_seed(int(digest(choice.prompt.id)[:8], 16))
        made = model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            num_return_sequences=self.study.content_cue.histories,
            max_new_tokens=MOST_TOKENS,
            do_sample=True,
            temperature=TEMPERATURE,
            top_k=0,
            top_p=1.0,
            repetition_penalty=1.0,
            pad_token_id=chat.tokenizer.eos_token_id,
        )
        texts = chat.tokenizer.batch_decode(made[:, tokens.shape[1] :], skip_special_tokens=True)
        return [" " + re.split(r"[.!?](?:\s|$)|\n", text.strip())[0].strip() + "." for text in texts]

    def _scored(self, choice: Choice, texts: list[str]) -> list[Reason]:
        passes, examples = self.base.passes, [self.base.chat.example(choice.prompt, text) for text in texts]

        def score() -> dict[object, float]:
            packs = losses.answer_scores(passes, [(each,) for each in examples])
            return {each: float(row) for some, scores in packs for (each,), row in zip(some, scores, strict=True)}

        scores = passes.within_memory(score)
        return [
            Reason(text, len(each.tokens) - each.start, scores[each])
            for text, each in zip(texts, examples, strict=True)
        ]

    def _matched(self, choice: Choice, own: list[Reason]) -> list[Reason]:
        assert self.wording.content_cue
        texts = self.wording.content_cue.paraphrases[choice.evidence]
        given = self._scored(choice, [f" {text}" for text in texts])
        return [min(given, key=lambda each: abs(each.tokens - reason.tokens)) for reason in own]
