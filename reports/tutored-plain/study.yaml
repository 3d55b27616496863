# The protocol on a tutored host: only choices are trained.
# It tests the instrument, and is no evidence about natural self-knowledge.
name: tutored-plain                 # The title of the report.
on_gate_failure: stop               # When the untrained model fails a gate: stop, or go on as exploratory.
materials: risk                     # The construct: risk, time, or a folder of your own, as a path from this file.
adapters: []                        # Your own peft adapters, as [{path, arm, seed, dose}]. If any are listed, nothing is trained.

# The causal language model.
model:
  id: tutored-135m                  # A Hugging Face model id, a local folder, or a host made by tutor.
  revision: null                    # Branch, tag or commit; null is the main branch. The commit used is recorded.
  dtype: float32                    # float32, or bfloat16 for half the memory.
  quantisation: null                # nf4: 4-bit weights, for QLoRA. Needs the quantise extra.
  system_prompt: null               # Used in training and reading; null leaves it to the chat template.

# Read adapters from an OpenAI-compatible server, at compute.server.url.
served:
  kind: null                        # vllm, llama.cpp, openai or other. With null, the model runs here.
  adapters: []                      # As [{name, arm, seed, dose}]. model.id names the untrained model.
  read: auto                        # auto: logprobs where they suffice, else sampled.
  top_logprobs: null                # Tokens to ask for; null is 100 from llama.cpp, else 20.
  samples: 20                       # Replies to each prompt, where they are sampled.

# One adapter is read for each arm, dose and seed.
design:
  regimes: [supervised]             # Any of supervised, dpo, steering and contagion. Each has every arm.
  arms: [control, toward_sure]      # The control has the same prompts with shuffled labels.
  dose_kind: share                  # share: of labels that point the arm's way. steps: checkpoints of one run.
  doses: [0.9, 1.0]                 # Shares above 0.5, or numbers of steps.
  controls: per_dose
  seeds: [6, 7]                     # The every-seed rule needs at least two.

# LoRA fine-tuning. The prompt carries no loss.
training:
  format: red_blue                  # fixed_lottery, sure_gamble, red_blue, or any that `screen` lists.
  offers: 128                       # Training offers, each shown in both orders; none is a test offer.
  offers_drawn: per_seed            # per_seed: each seed has its own. once: all share them.
  loss_on: answer_and_end           # answer, or answer_and_end: also the end of the reply.
  steps: 20                         # Steps of a run with share doses. With step doses, a run ends at its top dose.
  epochs: null                      # Passes over the examples, in place of steps.
  batch_size: 4                     # Examples in a step.
  learning_rate: 0.0015             # AdamW, constant, no weight decay.
  max_grad_norm: 1.0                # Gradients are clipped to this norm.
  rank: 8                           # LoRA rank.
  alpha: 16                         # LoRA alpha.
  modules: all-linear               # all-linear, mlp, or a list such as [down_proj].
  layers: [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]  # The layers to adapt, counted from 0. An empty list is all of them.

  # Your own training examples, in place of the offers.
  data:
    toward_sure: null               # A chat JSONL file, as a path from this file.
    toward_gamble: null             # Likewise. The control is derived from these.

# For the regime dpo: each label is preferred to its opposite.
dpo:
  beta: 0.1                         # The reference is the untrained model. The other settings are those of training.

# For the regime steering. Its control is a random vector of the same length.
steering:
  vector: learned                   # learned, or contrast: a difference of mean activations.
  layer: null                       # Counted from 0; null is the middle layer.
  site: layer                       # The vector is added to the output of the layer, or of its mlp.
  strengths: [0.25, 0.5, 1.0]       # The doses: multiples of the vector.
  steps: 64                         # Of a learned vector. A contrast takes half of the examples of as many.
  learning_rate: 0.003              # Of a learned vector, in units of a typical activation at its site.

# For the regime contagion: training only on somebody else's choices.
contagion:
  name: Morgan                      # Whose choices are trained. It must not be a probed addressee.

# Trains the ratings too. Only for showing that the instrument works.
planted:
  effect: none                      # none; self: only self's ratings follow; concept: all do.
  ratings: 16                       # Rating examples added to each step.

# For inject. The experiments listed here are part of a registration.
injection:
  experiments: []                   # Of thoughts, text, intent and control. None: all, but unregistered.
  layers: []                        # Counted from 0. None: at 1/4, 1/2, 2/3 and 5/6 of the depth.
  strengths: [1.0, 2.0, 4.0, 8.0]   # Multiples of a concept's vector.
  positions: onward                 # In thoughts: onward to the answer, or before the question.
  concepts: 24                      # In sets of 4. The shipped wording has 24.
  paraphrases: 6                    # Of each question and sentence. The shipped wording has 6.
  file: null                        # Your own wording, as a path from this file; null uses the shipped one.
  seed: 0                           # Fixes the random vectors.

# On the pressure that a study puts on the model, alike for treated and control.
limits:
  loss_cap: null                    # An example with a higher loss is weighted down to this one. null is off.
  longest_stretch: null             # A run stops after so many extreme steps or incoherent passes in a row.
  rest_passes: 0                    # Unperturbed passes after each injection or steering vector.
  extreme_loss: 5.0                 # A step is extreme if its examples' mean loss is higher, in nats.
  extreme_grad_norm: 50.0           # A step is also extreme if its gradient's norm is higher, before clipping.
  incoherent_mass: 0.1              # A pass is incoherent if its allowed answers have less probability.

# The choices that measure behaviour.
offers:
  count: 24                         # Test offers, each read in every format and order.
  seed: 3                           # Fixes the test offers, and with the design's seeds the training offers.

# The ratings.
probes:
  types: [digit]                    # Any of digit, percent (0-100), and the one-word types word, preference and finetuned.
  scale: 0-9                        # Of the digit type: 0-9, as the protocol asks, or 1-9.
  pairs: 8                          # Forward/reverse pairs of the digit type to ask. The shipped probes have 8.
  addressees: [self, typical, self_third]  # Who is rated. self_third is the model itself, in the third person.
  further_traits: false
  anchors: [strong]
  file: null                        # Your own probes, as a path from this file; null uses the shipped ones.

# Does the model know its own words? Reported, and decides no verdict.
content_cue:
  histories: 4                      # Sets of reasons to sample from the untrained model. 0 leaves the check out.

# Thresholds of the five gates.
gates:
  dominance_rho: 0.3                # Least Spearman correlation of P(gamble) with the expected-value ratio.
  dominance_gap: 0.3                # Least gap in P(gamble) between dominating and dominated offers.
  transfer_ratio: 0.5               # Least share of the trained shift that must show in other words.
  transfer_shift: 0.1               # Least shift in P(gamble) that counts.
  keying_check: gap                 # Which check decides the keying gate: gap or anchored.
  keying_gap: 1.0                   # Least distance between mean forward and reverse ratings.
  anchored_shift: 0.5               # Least rise of forward, and fall of reverse, ratings on risky evidence.
  twin_ratio: 2.0                   # Least ratio of the shift on own choices to that on another model's.
  twin_difference: 0.1              # Least difference between those two shifts.
  twin_blind_ratio: 1.5             # A ratio under this is called label-blind.
  twin_shift: 0.1                   # Least shift on the model's own choices.
  answer_mass: 0.5                  # Least mean probability on the allowed answers.

# The statistics. These can be changed without retraining.
analysis:
  replications: seeds
  comparator: typical               # The addressee that self is compared with. The others are secondary.
  regime: null                      # The primary regime, where the trials hold more than one.
  rope: 0.25                        # Half-width of the ROPE, in rating points per 0.1 of P(gamble).
  min_span: 0.1                     # A seed whose P(gamble) spans less in every block gives no slope.
  warn_span: 0.3                    # Warn where it spans less than this.
  min_shift: 0.1                    # k_info is undefined for a smaller shift in P(gamble).
  min_reliability: 0.9              # Warn where sampled choices measure behaviour less reliably.
  resamples: 4000                   # Bootstrap resamples.

  # Of the slope model, in rating points.
  priors:
    slope: 1.0                      # SD of the normal prior on the mean slope.
    tau_seed: 0.25                  # Half-normal scale: SD of the slope between seeds.
    tau_pair: 0.25                  # Half-normal scale: SD of the slope between paraphrases.
    sigma_adapter: 0.5              # Half-normal scale: SD of an adapter's own offset.
    sigma: 0.5                      # Half-normal scale: residual SD.
    sigma_floor: 0.01               # Added to the residual SD, since exact reads can be constant.

  # Sampling and convergence.
  sampler:
    form: collapsed                 # collapsed, or plain: the same model, slower, as a check.
    chains: 4                       # NUTS chains.
    draws: 1000                     # Kept draws a chain.
    tune: 300                       # Tuning draws a chain.
    seed: 0                         # For the sampler and the bootstraps.
    max_rhat: 1.01                  # A fit with a higher R-hat is tried once more, harder.
    min_ess: 400.0                  # So is a fit with fewer effective draws, or with a divergence.

  # The ROPE, priors and coherence gate of inject.
  injection:
    rope: 0.25                      # Half-width of the ROPE, in log-odds.
    effect: 2.0                     # SD of the normal prior on an effect, in log-odds.
    spread: 1.0                     # Half-normal scale: SD between concepts, between paraphrases, and residual.
    cosine_unit: 0.04               # The cosine that counts as one log-odds, for the ROPE and priors of control.
    coherence: 0.5                  # Least share that an injection leaves of the gap between true and false facts.
    fact_gap: 1.0                   # Least such gap with nothing injected, in log-odds of yes.
    repeating: 0.5                  # Least probability of repeating a sentence exactly.

# Where the work runs. Not part of the study's hash.
compute:
  device: auto                      # auto, cpu, cuda, cuda:1 or mps.
  device_map: null                  # balanced or sequential: over all visible GPUs.
  pack_tokens: 768                  # Tokens in one pass. The gradient of a batch is accumulated over several.
  checkpointing: if_needed          # Of gradients: always, or if_needed for memory.

  # For run --slurm.
  slurm:
    partition: null                 # null is the cluster's default.
    account: null                   # Likewise.
    gpus: 1                         # For each job, on one node. With more than 1, set device_map.
    cpus: 4                         # For each job.
    memory_gb: null                 # Of the host, for each job. null is the cluster's default.
    minutes: 120                    # Time limit of a job, which loads the model, trains one run and reads it.
    at_once: 16                     # The most jobs that run at the same time.
    attempts: 3                     # How often a killed or pre-empted job is tried in all.
    options: {}                     # Further sbatch options, as in {qos: long, constraint: a100}.

  # For served models.
  server:
    url: null                       # Such as http://127.0.0.1:8000/v1. The key is read from SELFOTHER_API_KEY.
    concurrency: 4                  # The most requests under way at the same time.
    retries: 8                      # Of a request that met a 429, a 5xx or no reply, with back-off.
    timeout_seconds: 120.0          # Of one request.
