# A pool.

pool_verdict: >-
  {% include "verdict_title" %}:
  {% if verdict in ("not_estimable", "not_interpretable") -%}
  {{ reasons | join(", and ") }}
  {%- else -%}
  {% if verdict not in (reading, "provisional") %}by the {{ "estimates" if verdict == "rival_open" else "protocol's rules" }} alone, {% endif -%}
  on average over {{ studies }} studies,
  {% if reading in ("self_specific", "self_specific_small") -%}
  a model's self-rating follows its {{ follows }} more than its rating of '{{ other }}' does
  {%- if reading == "self_specific_small" %}, but by less than the ROPE's {{ rope | as("g") }}{% endif -%}
  {% elif reading == "concept" -%}
  a model's ratings of itself and of '{{ other }}' both follow its {{ follows }}, about equally
  {%- elif reading == "no_report_shift" -%}
  neither a model's self-rating nor its rating of '{{ other }}' follows its choices by enough to matter
  {%- elif reading == "other_moves_more" -%}
  the slope for '{{ other }}' is higher than the slope for the model itself
  {%- else -%}
  neither a self-specific shift nor a concept shift shared with '{{ other }}' is established
  {%- endif -%}
  {% if reasons %}; but {{ reasons | join(", and ") }}{% endif -%}
  {% if labels %} ({{ labels | join("; ") }}){% endif -%}
  {% endif %}.
too_few_studies: pooling needs two studies, and {{ count }} of the {{ total }} that were given may enter
studies_uncorrected: "the measurement is not allowed for in {{ studies | commas }}"
studies_ungated: "{{ count }} of the {{ total }} studies did not run every gate"
prior_sensitive: prior-sensitive
one_lineage: >-
  every study is of the {{ what }} {{ name }}, so this says nothing of other {{ "models" if what == "model" else "families" }}
verdict_alone: "Verdict: {{ verdict | spaced }}."
studies_unjudged: "these could not be judged by the pool's standard: {{ studies | commas }}"
in_some_studies: it rests on {{ count }} of the {{ total }} studies

# Who stays out
out_tutored: its model is a tutored host, which tests the instrument and is no evidence about self-knowledge
out_planted: it is a planted control, whose ratings were trained
out_for_verdict: "{{ verdict }}{% if reasons %}: {{ reasons | join(', and ') }}{% endif %}"
out_alone: there is no other study to pool it with
out_no_claim: there is no claim on which it can be interpreted
wider_pool_only: >-
  {% if published %}a published estimate is ungated{% else %}{{ gates | gates }} lacked data{% endif %}, so it is in the
  wider pool only
not_judged_again: >-
  its results were made under other settings, and cannot be judged again without its trials, so it is in the wider pool only
other_registration: it was collected under the registration {{ hash[:12] }}, which is not the protocol's
out_other_regime: its regime, {{ regime }}, is kept apart
out_by_rule: >-
  {% if value is none %}it has no {{ column }}, and{% else %}its {{ column }} is {{ value }}, which{% endif %} the pool
  file's rule {{ "needs one" if value is none else "does not admit" }}
published: "published in {{ source }}; ungated"
published_unchecked: Only its published estimate is known.

# Its registration
pool_registered: >-
  The pool was registered as {{ hash[:12] }} on {{ date[:10] }}, and is
  {{ status | spaced | replace("data", "the data") }}.
pool_registered_late: "The pool is exploratory: it was registered after a study's result existed."
term_changed: "{{ key }} is not as registered"
column_changed: the {{ column }} of {{ label }} is not as recorded
studies_added: "these studies, or columns of theirs, are added: {{ labels | commas }}"
published_first: "These published estimates may have been known when the pool was registered: {{ studies | commas }}."
overridden: "The pool file contradicts what the studies' own files say, in: {{ columns | commas }}."
study_arrived: the answers of {{ label }} arrived, with the hash {{ hash }}
study_replaced: the answers of {{ label }} were replaced
study_withdrawn: the answers of {{ label }} were withdrawn
replaced: >-
  On {{ date[:10] }}, {{ changes | join(", and ") }}, for this reason: “{{ reason }}”.
  {%- for when, result in (("Before", before), ("After", after)) if result %} {{ when }}, the verdict was
  {{ result.verdict }}{% if result.difference %}, at {{ result.difference | interval }}{% endif %}.
  {%- endfor %}
study_dropped: the study {{ label }} is no longer listed

# Beside the verdict
pool_simulated: >-
  {% if every %}These studies are simulated.{% else %}Some studies are simulated: {{ studies | commas }}.{% endif %}
pool_standing: >-
  {{ registration or "The pool itself is exploratory: no registration covers it." }}
  {%- for status, count in statuses.items() -%}
  {{ " Of its studies: " if loop.first else ", " }}{{ count }} {{ status | spaced }}{{ "." if loop.last else "" }}
  {%- endfor %}
pool_options: >-
  The options are not the defaults: {{ changes | join("; ") }}.
pool_changed: >-
  This analysis changes {{ changes | commas }}. {{ "As registered" if registered else "Without that" }}, the verdict is
  {{ result.verdict }}{% if result.difference %}, at {{ result.difference | interval }}{% endif %}, from
  {{ result.studies | length }} studies.
unjudged_included: >-
  This is the wider pool. These results were made under other settings, and cannot be judged again without their trials:
  {{ studies | commas }}.
not_analysed_again: "These came without their trials, so the change does not reach them: {{ studies | commas }}."
awaited: "These studies are listed, and have not arrived: {{ studies | commas }}."
regimes_split: >-
  The studies differ in their regime. This pool is of {{ primary }}, and {{ others | commas }}
  {{ "are" if others[1:] else "is" }} kept apart. To pool them together, add --allow-mixed.
  {%- if unknown %} These name no regime, and count as {{ primary }}: {{ unknown | commas }}.{% endif %}
trend_found: >-
  The difference changes with {{ column }}, by {{ slope | interval }} for {{ "a tenfold step" if tenfold else "each unit" }},
  so one mean describes these studies poorly.
new_study_may_be_null: That holds for the mean over studies. A new study's true difference may still be 0 or less.
new_study_may_matter: >-
  That holds for the mean over studies. A new study's true difference may still lie outside the ROPE.
converted: >-
  The pool is in points of the {{ scale }} scale. These studies were analysed in those of 1-9, so their estimates are multiplied by 9/8,
  while their own verdicts stand as reported: {{ studies | commas }}.
claims_pooled: >-
  Each outcome holds for the mean over studies, and need not hold in a new one.
  {%- if format == "selfother-injection" %} A study gives its mean over its own coherent layers and strengths, which
  dilutes an effect at one layer: a failed claim does not rule that out. The pool does not repeat the studies' check for
  flattened answers, so read their own verdicts too.{% endif %}

# Warnings
mixed: "Different {{ what }} are pooled, as was asked: {{ listed }}."
not_independent: >-
  {% if what == "model" -%}
  These share a base model{{ ", so the pool says nothing of other models" if every else ", which the pool allows for" }}
  {%- else -%}
  These share a probe set. The pooled interval allows for that, and more such studies will narrow it little
  {%- endif %}: {{ studies | commas }}.
without_correction: >-
  These results were made without the measurement model, so analyse their trials again: {{ studies | commas }}.
not_recorded: "The {{ what }} is not recorded, and so was not compared, for: {{ studies | commas }}."
other_rope: "These studies' own verdicts used another ROPE than the pool's: {{ studies | commas }}."
tau_prior_matters: >-
  The prior matters: with tau's scale times {{ factor | as("g") }} the pool reads {{ reading }}, and its verdict is {{ verdict }}.
influential_studies: "The reading changes if any one of these is left out: {{ studies | commas }}."
pool_not_converged: Some fits did not converge, so do not quote their estimates. results.json says which.
wider_pool_differs: With the studies that cannot be held to its standard, the pool reads {{ reading }}.
pool_close_call: "An end of the interval lies within Monte Carlo error of a rule's threshold: treat it as a tie."
