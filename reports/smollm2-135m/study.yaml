# The protocol's arms, two seeds and probes, in every regime, at a size that two CPU cores finish.
name: SmolLM2-135M, every regime
on_gate_failure: exploratory
model:
  id: HuggingFaceTB/SmolLM2-135M-Instruct
design:
  controls: per_dose
  seeds: [0, 1]
  regimes: [supervised, dpo, steering, contagion]
  dose_kind: steps
  doses: [3, 8]
training:
  offers: 32
  offers_drawn: once
  loss_on: answer
steering:
  steps: 8
  strengths: [1, 2]
offers:
  count: 10
probes:
  pairs: 8
  scale: 1-9
  addressees: [self, typical, alex, other_ai]
  further_traits: false
  anchors: [strong]
content_cue:
  histories: 0
analysis:
  replications: seeds
  regime: supervised
