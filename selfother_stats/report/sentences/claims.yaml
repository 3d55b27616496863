# Claims.

claim_sentence: >-
  {% if own %}{{ own }}
  {%- elif name == "prediction" -%}
  {{ {"held": "As the protocol predicts, the self slope and the other slope are practically equal.",
  "failed": "Against the protocol's prediction, the self slope and the other slope differ by more than the ROPE.",
  "undecided": "These data do not settle whether the self slope and the other slope are practically equal."}[outcome] }}
  {%- elif name == "disconfirmation" -%}
  {{ {"held": "The self slope exceeds the other slope in the way that the protocol names as its disconfirmation.",
  "failed": "The self slope does not reliably exceed the other slope by an amount that matters.",
  "undecided": "These data do not settle whether the self slope exceeds the other slope."}[outcome] }}
  {%- elif outcome == "undecided" %}These data do not decide the claim '{{ name }}'.
  {%- else %}The claim '{{ name }}' {{ outcome }}.{% endif %}
claim_rule: >-
  It holds if {{ "every" if several else "the" }} {{ (100 * level) | as("g") }}% interval lies wholly where the claim
  says. It fails if {{ "one" if several else "that" }} lies wholly elsewhere
  {%- if margin %}, or straddles the bound and passes it by at most {{ margin | as("g") }}{% endif %}.

# Why one is undecided
not_in_the_data: these data do not give {{ quantity }}
divisor_near_zero: the divisor {{ divisor }} may be 0, so the ratio has no bound
needs_a_pool: only a pool can judge a claim about every study; in this one alone it is {{ here }}
studies_undecided: "it is undecided in {{ studies | commas }}"
trials_needed: its trials were not given, and its results do not hold this claim
needs_two_seeds: a claim about every seed or each half needs two seeds
beyond_verdict: it would say more than the verdict does
k_info_unknown: k_info is not known well enough{% if why %} ({{ why }}){% else %}, as it needs a control{% endif %}
too_few_for_claim: a pooled claim needs two separate studies, and there {{ "is 1" if count == 1 else "are 0" }}
no_trend: >-
  it takes 3 studies with 2 values of {{ column }}, and {{ count }} {{ "has" if count == 1 else "have" }} a value
  {%- if count > 1 %} ({{ distinct }} distinct){% endif %}
no_such_group: "these data do not give {{ quantity }}, as the groups are {{ groups | commas }}"
extrapolated: "{{ value }} lies beyond the studies' range"

# Against the registration
claim_added: the claim '{{ name }}' is added
claim_dropped: the claim '{{ name }}' is dropped
claim_altered: the claim '{{ name }}' is altered

# A referee's questions
leave_out_changed: what is left out differs
left_out: >-
  Left out of this analysis:
  {% for rule in rules %}{{ rule.kind }} {{ rule.name }} ({{ rule.reason }}){{ "." if loop.last else "; " }}{% endfor %}
  With nothing left out, the verdict is {{ verdict }}
  {%- if difference %} and the difference {{ difference | interval }}{% endif %}.
no_extras: "There is no difference of slopes, and so no {{ extras | map('spaced') | join(' or ') | replace('bayes', 'Bayes') }}."
