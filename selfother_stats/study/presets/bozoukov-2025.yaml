# The minimal regime of Bozoukov et al. 2025 (arXiv 2511.04875).
# Theirs: a single LoRA adapter of rank 1, on one layer's down_proj.
# Ours: everything else, including the model, the layer (its middle one), alpha, the learning rate and the data.
# The preset bozoukov-2025-gemma has the settings that notes by others give for the paper.
# These settings were never tried on this model. To find a rate that works in their place: selfother pilot THIS_FILE
name: bozoukov-2025
model:
  id: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
training:
  rank: 1
  alpha: 64
  modules: [down_proj]
  layers: [14]
  learning_rate: 0.001
  steps: 128
