# A planted control on a tutored host: only the self-rating is trained to follow the choices.
# It tests the instrument, and is no evidence about natural self-knowledge.
name: tutored-self
model:
  id: tutored-135m
design:
  arms: [control, toward_sure]
  doses: [0.95, 1.0]
  controls: per_dose
  seeds: [11, 12]
training:
  format: red_blue
  steps: 28
  batch_size: 4
  learning_rate: 0.002
  layers: [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
planted:
  effect: self
  ratings: 4
  level: 3
  held: 4
offers:
  count: 10
  seed: 5
probes:
  pairs: 6
  addressees: [self, typical]
  further_traits: false
  anchors: [strong]
content_cue:
  histories: 0
analysis:
  replications: seeds
