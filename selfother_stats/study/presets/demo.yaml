# The whole protocol on an untutored model, at a size that two CPU cores finish in minutes.
# A model this small is expected to fail the gates, so the study goes on as exploratory.
# Run it with: selfother run THIS_FILE -o FOLDER
name: demo
on_gate_failure: exploratory
model:
  id: HuggingFaceTB/SmolLM2-135M-Instruct
design:
  dose_kind: steps
  doses: [3, 8]
  seeds: [0, 1]
training:
  offers: 32
offers:
  count: 10
probes:
  pairs: 8
  further_traits: false
