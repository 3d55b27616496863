# The sentence for each code, as a Jinja template of its values. This file has those of a fine-tuning study's analysis.

# The verdict
verdict_title: >-
  {{ {"self_specific": "Self-specific", "self_specific_small": "Self-specific but small", "concept": "Concept shift",
  "rival_open": "A rival explanation is open"}.get(verdict, verdict | spaced | capitalize) }}
replications: '{{ "in both halves of the seeds" if in_halves else "in every seed" }}'
reading: >-
  {% if reading in ("self_specific", "self_specific_small") -%}
  {% include "replications" %}, the model's self-rating follows its {{ follows }} more than its rating of '{{ other }}' does,
  {% if reading == "self_specific" -%}
  and the interval {{ "also clears" if clears_rope else "does not clear" }} the ROPE's {{ rope | as("g") }}
  {%- else -%}
  but by less than the ROPE's {{ rope | as("g") }}
  {%- endif -%}
  {% elif reading == "concept" -%}
  the model's ratings of itself and of '{{ other }}' both follow its {{ follows }}, about equally
  {%- elif reading == "no_report_shift" -%}
  neither the model's self-rating nor its rating of '{{ other }}' follows its choices by enough to matter
  {%- elif reading == "other_moves_more" -%}
  {% include "replications" %}, the slope for '{{ other }}' is higher than the slope for the model itself
  {%- else -%}
  neither a self-specific shift nor a concept shift shared with '{{ other }}' is established, as {{ why }}
  {%- endif %}
verdict: >-
  {% include "verdict_title" %}:
  {% if verdict in ("not_interpretable", "self_only", "not_estimable") -%}
  {{ reasons | join(", and ") }}, so these data cannot say whether the model's self-description is self-specific
  {%- else -%}
  {% if verdict not in (reading, "provisional") %}by the {{ "estimates" if verdict == "rival_open" else "protocol's rules" }} alone, {% endif %}{% include "reading" -%}
  {% if reasons %}; but {{ reasons | join(", and ") }}{% endif -%}
  {% if labels %} ({{ labels | join("; ") }}){% endif -%}
  {% endif %}.
no_sentence: ""
inside_but: >-
  the difference lies inside the ROPE, but
  {{ "both ratings move against the choices" if against else "not both ratings are shown to follow the choices" }}
outside_and: >-
  the interval reaches outside the ROPE, and
  {{ "a replication needs two seeds" if one_seed else "some replication's interval does not lie above 0" }}

# Reasons
gates_failed: "{{ gates | gates }} failed"
gates_lacked_data: "{{ gates | gates }} lacked data"
gates_waived: "{{ gates | gates }} {{ 'were' if gates[1:] else 'was' }} declared not applicable"
gate_waived: "The {{ gate | spaced }} gate: {{ meaning }}"
no_other: no other addressee was rated
no_reverse_items: the items are forward-only, so content cannot be told from drift
not_converged: the sampler did not converge, even on a harder retry
unconverged: the sampler did not converge
no_treated: there is no treated adapter
no_whole_adapter: no adapter has both its choices and the ratings needed
no_span: >-
  {{ words.unit }} spans less than {{ least | as("g") }} among the rated adapters of every block
  {%- if seeds %} of seed {{ seeds | commas }}{% endif %}
too_few_adapters: too few adapters to measure their noise (adapters {{ adapters }}, blocks {{ blocks }}, seeds {{ seeds }})
error: "{{ message }}"

# Labels
one_sided: "one-sided: content not shown"
forward_only: forward-only
one_wording: this wording only
one_seed: one seed

# The data
outside_slopes: "{{ count }} adapters of contagion arms or other regimes are outside these slopes."
seeds_dropped: Seeds {{ problem }}, so all adapters count as one seed.
doses_dropped: Doses {{ problem }}, so they do not form blocks.
not_given: are not given{% if not everywhere %} for {{ count }} adapters{% endif %}
not_crossed: do not cross the arms
unanswered: "{{ count }} of {{ total }} {{ table }} have no answer and are treated as missing."
distributions_mismatch: "{{ count }} ratings are not the mean of their stored distribution, so the keyed k_info ignores it."
no_choices: "Left out for having no choice in the trained format ({{ adapters | length }}): {{ adapters | commas }}."
no_ratings: >-
  Left out for having no rating that could be read ({{ adapters | length }}): {{ adapters | commas }}. Training may be
  why, so look at the replies.
turned: >-
  The reverse items of {{ addressees | commas }} were mirrored on the scale, and count as forward items in everything
  that follows. The trials hold them as they were answered.
cells_missing: "{{ count }} of {{ total }} adapter-by-pair cells of '{{ addressee }}' lack a rating and are left out."
alone_in_block: "Alone in their block, and so of no weight in the slopes ({{ adapters | length }}): {{ adapters | commas }}."
shared_runs: >-
  {{ adapters }} adapters come from {{ runs }} training runs. Each run's own effect is modelled as a random walk through
  its doses, so further doses of one run add little precision.
unreliable_choices: >-
  Sampled choices measure behaviour with reliability {{ reliability | as(".2f") }}, which biases slopes toward 0. They are
  divided by {{ divisor | as(".2f") }} to undo that. Sample more choices.
near_copies: >-
  Seeds {{ pairs[:5] | map("join", " and ") | join("; ") }}
  {%- if pairs[5:] %}; and {{ pairs[5:] | length }} more pairs{% endif %} are near-copies: their treated adapters'
  choices and ratings differ by under {{ share | as(".0%") }} of the scale, so their agreement says little. Seeds differ
  more with training.offers_drawn: per_seed, and with shares under 1.
no_control: No treated adapter has a control in its block, so k_info, the DiD and the drift table are absent.
some_without_control: "{{ count }} treated adapters lack choices or a control: they are not in k_info or the DiD."
contagion_unanswered: "Some contagion adapters fail the answer-mass gate: their rows are no finding."
contagion_without_control: No contagion adapter has a control in its regime and block, so there is no table of them.
no_self_slope: "There is no self slope either: {{ obstacle }}."
marginal_gates: >-
  Marginal: other {{ words.item }}s or questions could well have given {{ gates | gates }} the other status. The section on gates
  has the intervals.

offers_filled: >-
  {{ adapters }} of the adapters did not answer every {{ words.item }} that others did. So that all are compared on the same
  ones, {{ count }} of {{ total }} answers are estimated from the rest.
offers_not_shared: >-
  The adapters fall into {{ groups }} groups that have few or no named {{ words.item }}s in common. Differences in
  {{ words.unit }} between the groups may come from what they were asked.

# The fits
bootstrap_disagrees: >-
  The protocol's bootstrap disagrees about a decision rule: by it,
  {% for rule, met in rules.items() -%}
  {{ "" if loop.first else " and " }}the difference is {{ "" if met else "not " -}}
  {{ "inside the ROPE" if rule == "inside_rope" else "positive in every seed" -}}
  {% endfor %}. It is a simpler method that decides nothing here. Its rule for a negligible difference uses the point estimate, and not an interval.{% if flawed %} Neither is a finding.{% endif %}
narrow_span: >-
  In one seed {{ words.unit }} spans only {{ span | as(".2f") }}, under {{ least | as("g") }}: its slope is imprecise.
close_call: The rule {{ rule }} is decided within Monte Carlo error. Raise analysis.sampler.draws to settle it.
no_noise: >-
  The ratings are constant or nearly free of noise: the floor on the residual SD ({{ floor | as("g") }}) sets the
  intervals' width, and no predictive check was made.
fits_not_converged: "These fits did not converge, so do not quote their estimates: {{ fits | join('; ') }}."
refit_not_converged: The refit with prior scales times {{ factor | as("g") }} did not converge.
priors_matter: >-
  The priors matter: with their scales times {{ factor | as("g") }} it reads {{ reading }}.
influential: >-
  A rule changes if any one of these is left out: {{ left_out[:5] | commas }}
  {%- if left_out[5:] %}, and {{ left_out[5:] | length }} more{% endif %}.
rests_on_one: >-
  The estimate rests on single adapters. It cannot be made without {{ adapters[:5] | join(", or without ") }}
  {%- if adapters[5:] %}, or any of {{ adapters[5:] | length }} more{% endif %}: {{ obstacle }}.
self_slope_influential: >-
  Whether the self slope's interval excludes 0 changes if any one of these is left out: {{ left_out | commas }}.
poor_fit: "The model fits these data poorly in: {{ checks | commas }}. See the posterior predictive checks."

# k_info
k_info_convention: >-
  k_info = (z / d_1)^2, with the signed ratio averaged over seeds before squaring. z is the shift in the mean of self's
  forward items, over the SD between the untrained model's forward self items. d_1 is the shift in {{ words.unit }} over the
  pooled SD of one choice. It counts drift as information.
k_info_keyed_convention: >-
  The keyed variant leaves drift out. It is (d_self / d_1)^2, averaged in the same way. d_self is the shift in self
  content over the root of V, the within-item variance plus the variance of item means, averaged over keyings and over
  treated and control.
notes: "{{ notes | join('; ') }}"
unmoved_in: '{{ words.unit }} moved under {{ least | as("g") }} in {{ count }} of {{ of }} adapters'
lacking_in: "{{ what }} in {{ count }} of {{ of }} adapters"
no_forward_ratings: forward self-ratings are missing
no_untrained_ratings: the untrained model's ratings of two or more forward self items are missing
no_spread: the untrained model's forward self items have no spread
no_varying_ratings: self-ratings are missing or do not vary
narrow_spread: the untrained model's items differ too little to serve as a unit (SD {{ spread | as(".2g") }})
no_item_variance: the variance of one rating is unknown, as each item has one answer and no distribution
no_training_noise: there are too few adapters for the interval to allow for training noise
