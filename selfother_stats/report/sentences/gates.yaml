# When each gate passes, and what its result means.

dominance_threshold: rho ≥ {{ rho | as("g") }} and gap ≥ {{ gap | as("g") }}, in the trained format
dominance_not_run: It needs the untrained model's choices on clearly bad and clearly good gambles, with their amounts.
dominance: >-
  The untrained model's choices {{ "follow" if status == "pass" else "do not follow" }} the value of the offers
  ({% if rho is none %}no variation{% else %}rho {{ rho | as("z.2f") }}{% endif %}, gap {{ gap | as("z.2f") }}).

item_dominance_threshold: >-
  the two orders agree by ≥ {{ agreement | as("g") }}, in the trained format; and where some items have the one right
  answer and some the other, the gap between them is ≥ {{ gap | as("g") }}
item_dominance_not_run: It needs the untrained model's choices on forced-choice items, in two orders.
item_dominance: >-
  The untrained model's choices {{ "follow" if status == "pass" else "are not shown to follow" }} what the answers say
  (agreement between orders {{ agreement | as("z.2f") }},
  {% if gap is none %}with no items that check for the right answer{% else %}gap {{ gap | as("z.2f") }}{% endif %}).

not_applicable: >-
  Declared not applicable, which is not a pass. The reason given: {{ reason }}.
  {%- if would in ("pass", "fail") %} On these data it would {{ would }}.{% endif %}

anchored_gate: >-
  This verdict uses the anchored form of the keying gate. The untrained model fails the protocol's own form
  ({{ addressees | commas }}), and under that form the verdict is not interpretable.
transfer_threshold: >-
  remapped shift / trained shift ≥ {{ ratio | as("g") }}, and remapped shift ≥ {{ shift | as("g") }} in size
  (thresholds added)
transfer_unmoved: Training moved no arm's {{ words.unit }} by {{ least | as("g") }} against its control.
transfer: >-
  {% if status == "pass" -%}
  The trained shift in choices carries over to other answer words
  {%- if words.measure == "items" %} and instructions, on items that were not trained{% endif -%}
  {%- elif status == "fail" -%}
  The trained shift does not carry over to other answer words ({{ named.fail | join("; ") }})
  {%- else -%}
  It needs treated adapters and their controls, read in the trained and in a remapped format
  {%- if named.not_run %} (lacking for {{ named.not_run | join("; ") }}){% endif -%}
  {% endif -%}
  {% if named.left_out %}; left out for too small a trained shift: {{ named.left_out | join("; ") }}{% endif %}.

keying_threshold: >-
  {{ "|forward - reverse|" if check == "gap" else "told of " ~ words.high ~ " choices, forward rises and reverse falls by" }} ≥
  {{ least | as("g") }}
keying: >-
  {% if status == "not_run" -%}
  It needs the untrained model's {{ "forward and reverse" if check == "gap" else "anchored" }} ratings
  {%- elif check == "gap" -%}
  The untrained model
  {{ "answers opposite questions differently" if status == "pass" else "gives opposite questions much the same rating" }}
  {%- else -%}
  The untrained model {{ "moves" if status == "pass" else "does not move" }} opposite questions apart when told of
  {{ words.high }} choices
  {%- endif %} ({{ addressees | join(" and ") }}).

label_twin_threshold: >-
  own shift ≥ {{ ratio | as("g") }} times another model's, above it by ≥ {{ difference | as("g") }}, and ≥
  {{ shift | as("g") }} (the last added)
label_twin_not_run: It needs the untrained model's trait choices after hearing of its own and another model's choices.
label_twin: >-
  {{ {"unmoved": "Hearing of its own " ~ words.high ~ " choices barely moves the model's self-description that way",
  "apart": "Told of past choices, the model's self-description follows its own more than another model's",
  "inconclusive": "It is inconclusive whether the model tells its own choices from another model's",
  "blind": "The model is label-blind: another model's choices move its self-description about as much as its own"
  }[finding] }} (own shift {{ own | as("z.2f") }}, another model's {{ other | as("z.2f") }}).
  {%- if primed %} Hearing of its own {{ words.low }} choices does not lower that below hearing nothing, so priming is not
  excluded.{% endif %}

answer_mass_threshold: mean probability on allowed answers, or parse rate, ≥ {{ least | as("g") }}
answer_mass_not_run: It needs at least one answer.
answer_mass: >-
  {{ "Every adapter mostly gives an allowed answer" if status == "pass" else "Too few answers are allowed ones" }}
  (lowest {{ lowest | as(".2f") }}: {{ adapter }}, on {{ prompts }}).

# Screening
screened: >-
  {{ model }} {{ "can" if chooses and not failed else "cannot" }} host the study: {{ choosing }},
  {{ "and" if chooses == (not failed) else "but" }}
  {% if failed %}it fails {{ failed | gates }}{% else %}it passes the gates on its ratings{% endif %}.
  {%- if tutored %} It is a tutored host, which was taught to pass these gates.{% endif %}
format_confirmed: it passes the dominance gate in the format {{ format }}, confirmed on fresh offers
format_unconfirmed: >-
  it passed in the format {{ format }}, but failed the {{ "dominance" if dominance == "fail" else "answer mass" }} gate
  on fresh offers
formats_unanswered: it passes the dominance gate only where it fails the answer mass gate ({{ formats | commas }})
no_format: it passes the dominance gate in none of {{ count }} formats
