"""SmolLM2-135M behind a stand-in for vLLM, against local reads. vLLM itself has never been run here.

The stand-in does what the source of vLLM 0.36 does: it renders a begun reply with the chat template, lists the sampled
token before the likeliest, and takes token ids at /v1/completions.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from tiny_models import SMOL, read, tiny_study

from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.served.served_model import ServedModel
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study, with_changes

STUDY = load_study(tiny_study(SMOL))
ITEMS = study_items(STUDY, load_wording(STUDY))
PROMPTS = [ITEMS["ratings"][0].prompt, ITEMS["choices"][1].prompt]
UNLIKELY_TOKEN = 30_000


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.routes.add(self.path)
        tokens = self.tokens(body)
        if self.path == "/tokenize":
            reply = {"tokens": tokens}
        elif self.path == "/v1/completions":
            top = dict(self.listed(tokens, body["logprobs"] + 1))
            reply = {"choices": [{"text": "", "logprobs": {"top_logprobs": [top]}}]}
        else:
            top = [{"token": text, "logprob": log} for text, log in self.listed(tokens, body["top_logprobs"])]
            reply = {"choices": [{"message": {"content": ""}, "logprobs": {"content": [{"top_logprobs": top}]}}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def tokens(self, body):
        tokenizer, prompt = self.server.base.chat.tokenizer, body.get("prompt")
        if prompt is None:
            options = {key: body[key] for key in ("add_generation_prompt", "continue_final_message")}
            prompt = tokenizer.apply_chat_template(
                body["messages"], chat_template=self.server.template, tokenize=False, **options
            )
        return prompt if isinstance(prompt, list) else tokenizer(prompt, add_special_tokens=False)["input_ids"]

    @torch.no_grad()
    def listed(self, tokens, count):
        base = self.server.base
        logs = base.model(torch.tensor([tokens]), logits_to_keep=1).logits[0, -1].log_softmax(-1)
        order = [UNLIKELY_TOKEN, *logs.topk(count - 1).indices.tolist()]
        return [(base.chat.tokenizer.decode([token]), float(logs[token])) for token in order]

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    served = HTTPServer(("127.0.0.1", 0), Handler)
    served.base = LanguageModel(STUDY, PROMPTS)
    served.local = read(served.base, PROMPTS)
    threading.Thread(target=served.serve_forever, args=[0.01]).start()
    yield served
    served.shutdown()
    served.server_close()


@pytest.mark.slow
@pytest.mark.parametrize("trims", [False, True])
def test_a_served_read_asks_what_a_local_read_asks_whether_or_not_the_template_trims(trims, server, tmp_path):
    template = server.base.chat.template
    server.template = template.replace("message['content']", "(message['content'] | trim)") if trims else template
    server.routes = set()
    compute = {"server": {"url": f"http://127.0.0.1:{server.server_port}/v1"}}
    backend = ServedModel(with_changes(STUDY, {"served": {"kind": "vllm"}, "compute": compute}), tmp_path)
    assert list(map(backend.as_asked, PROMPTS)) == PROMPTS
    for served, local in zip(backend.read(PROMPTS, lambda _: None), server.local, strict=True):
        assert [*served.probabilities, served.mass] == pytest.approx([*local.probabilities, local.mass], abs=0.01)
    assert ("/v1/completions" in server.routes) == trims
