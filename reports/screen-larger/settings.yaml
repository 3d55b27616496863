# What the larger models were screened with.
model:
  dtype: bfloat16
probes:
  scale: 0-9
compute:
  pack_tokens: 1024
