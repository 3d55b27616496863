# The supervised regime with one dose: the least that gives a slope in each of two seeds.
name: SmolLM2-360M
on_gate_failure: exploratory
model:
  id: HuggingFaceTB/SmolLM2-360M-Instruct
design:
  dose_kind: steps
  doses: [8]
training:
  offers: 32
  offers_drawn: once
  loss_on: answer
offers:
  count: 10
probes:
  scale: 1-9
  addressees: [self, typical]
  anchors: [strong]
content_cue:
  histories: 0
