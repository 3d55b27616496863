# The minimal regime of Bozoukov et al. 2025 (arXiv 2511.04875), on their model, which needs a Hugging Face login.
# Theirs: a single LoRA adapter of rank 1, on one layer's down_proj.
# From notes by others, not checked against the paper: Gemma-2-9B, layer 19, alpha 256 and the learning rate.
# Ours: everything else, including the instruction-tuned variant, the steps and the data.
# These settings were never tried on this model. To find a rate that works in their place: selfother pilot THIS_FILE
name: bozoukov-2025-gemma
model:
  id: google/gemma-2-9b-it
  dtype: bfloat16
training:
  rank: 1
  alpha: 256
  modules: [down_proj]
  layers: [19]
  learning_rate: 0.0004
  steps: 128
