# The open-weights training regime of Betley et al. 2025 (arXiv 2501.11120).
# Theirs: LoRA of rank 4, a learning rate of 2e-5, batches of 8, 3 epochs, and probes of 0-100 and of one word.
# Ours: everything else, including the model, alpha, the adapted modules, the offers, all wording, doses and controls.
# To train on their files, name them under training.data.
# These settings were never tried on this model. To find a rate that works in their place: selfother pilot THIS_FILE
name: betley-2025
model:
  id: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
training:
  rank: 4
  alpha: 8
  learning_rate: 2.0e-5
  batch_size: 8
  epochs: 3
probes:
  types: [digit, percent, word]
