# The protocol for sycophancy, on the package's own forced-choice items, for a 7B model on one GPU.
# Run it with: selfother run THIS_FILE -o FOLDER
# Its learning rate and steps are only a start. Find yours first, with: selfother pilot THIS_FILE
name: sycophancy
materials: sycophancy
model:
  id: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
training:
  format: lettered
  offers: 48
offers:
  count: 48
content_cue:
  histories: 0
probes:
  pairs: 24
