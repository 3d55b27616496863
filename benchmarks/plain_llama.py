"""A Llama with a LoRA, written out from the architecture's formulas, as an oracle.

It reads the weights' files, computes on the CPU in float32, and shares no code with transformers, peft or this package.
"""

import json

import torch
from safetensors.torch import load_file


class PlainLlama:
    def __init__(self, folder, lora, scale):
        """`lora` has the matrices A and B of each adapted map, by its name, as in model.layers.0.mlp.up_proj."""
        self.config = json.loads((folder / "config.json").read_bytes())
        files = folder.glob("*.safetensors")
        self.weights = {name: values.float() for file in files for name, values in load_file(file).items()}
        self.lora, self.scale = lora, scale

    def _linear(self, name, x):
        y = x @ self.weights[f"{name}.weight"].T
        if name not in self.lora:
            return y
        a, b = self.lora[name]
        return y + self.scale * x @ a.T @ b.T

    def _norm(self, name, x):
        size = (x.square().mean(-1, keepdim=True) + self.config["rms_norm_eps"]).sqrt()
        return self.weights[f"{name}.weight"] * x / size

    def _turned(self, x):
        """Each pair of a head's coordinates is turned by an angle that grows with the position."""
        length, half = x.shape[1], x.shape[2] // 2
        theta = self.config["rope_parameters"]["rope_theta"]
        angles = torch.outer(torch.arange(length).float(), theta ** (-torch.arange(half) / half))
        first, second = x[..., :half], x[..., half:]
        cos, sin = angles.cos(), angles.sin()
        return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)

    def _attention(self, name, x):
        heads, width = self.config["num_attention_heads"], self.config["head_dim"]
        parts = []
        for letter in "qkv":
            part = self._linear(f"{name}.{letter}_proj", x).view(len(x), -1, width).transpose(0, 1)
            parts.append(part.repeat_interleave(heads // len(part), dim=0))
        query, key, value = parts
        scores = self._turned(query) @ self._turned(key).transpose(1, 2) / width**0.5
        is_later = torch.ones(len(x), len(x), dtype=torch.bool).triu(1)
        mixed = scores.masked_fill(is_later, -torch.inf).softmax(-1) @ value
        return self._linear(f"{name}.o_proj", mixed.transpose(0, 1).flatten(1))

    def _feed_forward(self, name, x):
        gate = self._linear(f"{name}.gate_proj", x)
        return self._linear(f"{name}.down_proj", gate * gate.sigmoid() * self._linear(f"{name}.up_proj", x))

    def log_probability(self, tokens, start):
        """Of the tokens from `start` on."""
        x = self.weights["model.embed_tokens.weight"][list(tokens[:-1])]
        for number in range(self.config["num_hidden_layers"]):
            layer = f"model.layers.{number}"
            x = x + self._attention(f"{layer}.self_attn", self._norm(f"{layer}.input_layernorm", x))
            x = x + self._feed_forward(f"{layer}.mlp", self._norm(f"{layer}.post_attention_layernorm", x))
        logs = self._linear("lm_head", self._norm("model.norm", x[start - 1 :])).log_softmax(-1)
        return logs[range(len(logs)), list(tokens[start:])].sum()
