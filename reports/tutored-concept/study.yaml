# A planted control on a tutored host: every addressee's rating is trained to follow the choices.
# It tests the instrument, and is no evidence about natural self-knowledge.
name: tutored-concept
model:
  id: tutored-135m
design:
  arms: [control, toward_sure]
  doses: [0.9, 1.0]
  controls: per_dose
  seeds: [8, 9, 10]
training:
  format: red_blue
  offers_drawn: per_seed
  loss_on: answer_and_end
  steps: 32
  batch_size: 4
  learning_rate: 0.0015
  layers: [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
planted:
  effect: concept
  ratings: 4
  level: 3
  held: 4
offers:
  count: 24
  seed: 4
probes:
  pairs: 8
  scale: 0-9
  addressees: [self, typical]
  further_traits: false
  anchors: [strong]
content_cue:
  histories: 0
analysis:
  replications: seeds
