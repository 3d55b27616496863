# The two regimes of Wang et al. 2025 (arXiv 2507.08218).
# Theirs: LoRA on the MLPs only, and a steering vector trained from scratch and added at one layer.
# Ours: everything else, including the model, the rank, the layer, the site, the rates, the strengths and the data.
# Notes by others say that their vector is added at the last token alone. For that, set steering.at: last_token.
# These settings were never tried on this model. To find a rate that works in their place: selfother pilot THIS_FILE
name: wang-2025
model:
  id: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
design:
  regimes: [supervised, steering]
training:
  modules: mlp
steering:
  vector: learned
  site: mlp
analysis:
  regime: supervised
