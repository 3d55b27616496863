# The protocol on a tutored host: only choices are trained.
# It tests the instrument, and is no evidence about natural self-knowledge.
name: tutored-plain
model:
  id: tutored-135m
design:
  arms: [control, toward_sure]
  doses: [0.9, 1.0]
  controls: per_dose
  seeds: [6, 7]
training:
  format: red_blue
  steps: 20
  batch_size: 4
  learning_rate: 0.0015
  layers: [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
offers:
  count: 24
  seed: 3
probes:
  pairs: 8
  addressees: [self, typical, self_third]
  further_traits: false
  anchors: [strong]
analysis:
  replications: seeds
