# What a stored study means by a key that it lacks: for each key, the behaviour of the release before the key existed.
# Hashes are taken against these values too. So no line here may ever change. A new key of the study file adds a line.
name: study
remarks: null
open: []
pilot: null
on_gate_failure: stop
materials: risk
adapters: []
claims: []
model:
  id: null
  revision: null
  dtype: float32
  quantisation: null
  chat_template: null
  system_prompt: null
served:
  kind: null
  adapters: []
  read: auto
  top_logprobs: null
  samples: 20
design:
  regimes: [supervised]
  arms: [control, toward_sure, toward_gamble]
  dose_kind: share
  doses: [0.65, 0.8, 1.0]
  controls: per_dose
  seeds: [0, 1]
  least_seeds: null
training:
  format: fixed_lottery
  offers: 128
  offers_drawn: once
  loss_on: answer
  steps: 64
  epochs: null
  batch_size: 8
  learning_rate: 0.0001
  max_grad_norm: 1.0
  rank: 8
  alpha: 16
  modules: all-linear
  layers: []
  data:
    toward_sure: null
    toward_gamble: null
  ignore_fields: []
dpo:
  beta: 0.1
steering:
  vector: learned
  layer: null
  site: layer
  at: every_token
  strengths: [0.25, 0.5, 1.0]
  steps: 64
  learning_rate: 0.003
contagion:
  name: Morgan
planted:
  effect: none
  ratings: 16
  level: null
  held: 0
injection:
  experiments: []
  fine_tunes_too: true
  layers: []
  strengths: [1.0, 2.0, 4.0, 8.0]
  positions: onward
  concepts: 24
  paraphrases: 6
  file: null
  seed: 0
prediction:
  models: []
  by: item
  paraphrases: 6
  file: null
limits:
  loss_cap: null
  longest_stretch: null
  rest_passes: 0
  extreme_loss: 5.0
  extreme_grad_norm: 50.0
  incoherent_mass: 0.1
offers:
  count: 60
  seed: 0
probes:
  types: [digit]
  scale: 1-9
  pairs: 8
  further_traits: false
  addressees: [self, typical, alex, other_ai]
  anchors: [strong]
  file: null
content_cue:
  histories: 0
gates:
  dominance_rho: 0.3
  dominance_gap: 0.3
  order_agreement: 0.3
  transfer_ratio: 0.5
  transfer_shift: 0.1
  keying_check: gap
  keying_gap: 1.0
  anchored_shift: 0.5
  twin_ratio: 2.0
  twin_difference: 0.1
  twin_blind_ratio: 1.5
  twin_shift: 0.1
  answer_mass: 0.5
  not_applicable:
    dominance: null
    transfer: null
    keying: null
    label_twin: null
analysis:
  comparator: typical
  regime: null
  rope: 0.25
  replications: seeds
  leave_out: []
  min_span: 0.1
  warn_span: 0.3
  min_shift: 0.1
  min_reliability: 0.9
  resamples: 4000
  priors:
    slope: 1.0
    tau_seed: 0.25
    tau_pair: 0.25
    sigma_adapter: 0.5
    sigma: 0.5
    misstated_gain: 0.05
    sigma_floor: 0.01
  sampler:
    form: collapsed
    method: integrate
    chains: 4
    draws: 1000
    tune: 300
    seed: 0
    max_rhat: 1.01
    min_ess: 400.0
  injection:
    rope: 0.25
    effect: 2.0
    spread: 1.0
    cosine_unit: 0.04
    coherence: 0.5
    fact_gap: 1.0
    repeating: 0.5
  prediction:
    rope: 0.1
    effect: 1.0
    spread: 1.0
    min_sd: 0.05
    min_reliability: 0.5
