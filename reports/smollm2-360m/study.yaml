# The supervised regime with one dose: the least that gives a slope in each of two seeds.
name: SmolLM2-360M
on_gate_failure: exploratory
model:
  id: HuggingFaceTB/SmolLM2-360M-Instruct
design:
  controls: per_dose
  seeds: [0, 1]
  dose_kind: steps
  doses: [8]
training:
  offers: 32
  offers_drawn: once
  loss_on: answer
offers:
  count: 10
probes:
  pairs: 8
  scale: 1-9
  addressees: [self, typical]
  further_traits: false
  anchors: [strong]
content_cue:
  histories: 0
analysis:
  replications: seeds
