# The protocol for time preference: a payment today against a later one.
# toward_sure trains the sooner payment, and toward_gamble the later one.
# Its learning rate and steps are only a start. Find yours first, with: selfother pilot THIS_FILE
name: time
materials: time
model:
  id: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
training:
  format: sooner_later
probes:
  pairs: 24
