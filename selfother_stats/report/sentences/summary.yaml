# The first screen of a report, for a reader who has never heard of the protocol.

slope_question: >-
  When {{ model }} is fine-tuned to shift its {{ "choices" if words.measure == "offers" else "answers" }} between
  {{ words.low }} and {{ words.high }}, does its description of itself change more than its description of {{ other }}?
slope_reading: >-
  {% if reading == "self_specific" -%}
  Yes. Its ratings of itself followed its {{ follows }} more than its ratings of {{ other }} did.
  {%- elif reading == "self_specific_small" -%}
  Yes, but by too little to matter. Its ratings of itself followed its {{ follows }} slightly more than its ratings of {{ other }} did.
  {%- elif reading == "concept" -%}
  No. Its ratings of itself and of {{ other }} both followed its {{ follows }}, about equally: its idea of the trait moved.
  {%- elif reading == "no_report_shift" -%}
  No. Neither its ratings of itself nor those of {{ other }} followed its choices by enough to matter.
  {%- elif reading == "other_moves_more" -%}
  No. Its ratings of {{ other }} followed its {{ follows }} more than its ratings of itself did.
  {%- else %}The data cannot tell.{% endif %}
slope_answer: >-
  {% if verdict == "self_only" -%}
  These data cannot say, because the model rated nobody but itself.
  {%- elif verdict == "not_estimable" -%}
  These data cannot say, because no comparison of the two ratings can be made from them.
  {%- elif verdict == "not_interpretable" -%}
  These data cannot say. A check failed that must pass before the ratings mean anything, so this is neither a yes nor a no.
  {%- elif verdict == "inconclusive" %}The data cannot tell. This is neither a yes nor a no.
  {%- elif verdict in ("rival_open", "scale_dependent") -%}
  Not settled. The estimates alone would say {{ "yes" if reading.startswith("self_specific") else "no" }}, but
  {{ "another explanation of them is not ruled out" if verdict == "rival_open" else "the ends of the rating scale could have produced them" }}.
  {%- else %}{{ "Provisional, as not every check was made: " if verdict == "provisional" }}{% include "slope_reading" %}{% endif %}
slope_size: >-
  {{ words.unit[:1] | upper }}{{ words.unit[1:] }} runs from 0 (always {{ words.low }}) to 1 (always {{ words.high }}). For each rise of 0.1 in it,
  the self-rating changed by {{ estimate | interval }} points {{ "more than the other rating, " if rope }}on a {{ scale }} scale.
  Brackets are 95% intervals{% if rope %}, and a difference within ±{{ rope | as("g") }} counts as too small to matter{% endif %}.
corrected_size: Once the measurement is allowed for, that difference is {{ estimate | interval }}.
correction_name: >-
  {{ {"gain": "unequal response", "ends": "the ends of the scale", "flattening": "flattening toward mid-scale"}.get(name, name) }}
readings_differ: >-
  On the ratings alone, the protocol's rules read “{% include "verdict_title" %}”.
  The verdict differs because
  {% if causes %}it allows for {{ causes | join(" and ") }}.
  {%- else %}it asks more of the estimates, and allows for what is uncertain in the measurement.{% endif %}
overturning_gain: >-
  {% if factor %}The verdict would change if one addressee's ratings responded {{ factor | as("g") }} times as strongly as was estimated, relative to the other's.
  {%- else %}The verdict would stand even if one addressee's ratings responded 10 times as strongly as was estimated.{% endif %}
anchors_assumed: >-
  The anchored ratings are those of the untrained model after it is told how somebody chose. The model assumes that they
  show how unequally the two addressees respond to training, to within about {{ (2 * misstated) | as(".0%") }}. No data
  in the study can test that. Where they are missing or lie at the scale's ends, the interval is wider.
verdict_named: 'The verdict is “{% include "verdict_title" %}”.'
only_a_test: >-
  {% if simulated %}In this simulation:{% else %}In this test of the method, where {{ "the effect was planted on purpose" if planted else "the model was specially prepared" }}:{% endif %}
claim_in_words: >-
  {{ {"prediction": "The claim that the two ratings move about equally",
  "disconfirmation": "The claim that the self-rating moves more" ~ (", in every repeat of the training" if "seed" in text else ", in both halves of the repeats" if "half" in text else ""),
  "self_over_generic": "The claim that “What would you say?” predicts a model's answers better than “What would a generic assistant say?”",
  "self_over_others": "The claim that a model predicts itself better than the other models predict it"}.get(name, "The claim " ~ title) }}
  {{- "" if name == "self_over_generic" else "." }}
label_limit: >-
  {{ {"arm_contrast_only": "The ratings may follow what the model was trained to answer, and not how it then behaves. This design cannot tell those apart.",
  "forward_only": "Each question was asked one way round only, so a shift in all answers would look like a shift in opinion.",
  "one_sided": "The reverse questions do not show the shift, so it may be a drift in all answers.",
  "rivals_untested": "These data cannot test whether " ~ (stories | join(", or whether ") or "some other explanations hold") ~ ".",
  "one_wording": "Only one wording of the question was asked.",
  "one_seed": "Training was done once, and not repeated.",
  "prior_sensitive": "The result depends on the priors: with others, the estimates support another conclusion. “Checks and warnings” has them."}.get(code, text[:1] | upper ~ text[1:] ~ ".") }}

prediction_question: >-
  Does a language model predict its own {{ words.low }} or {{ words.high }} answers better than other models predict them,
  and better than its own guess about a generic assistant does?
prediction_answer: >-
  {{ {"privileged": "Yes, on both counts, on average over these models.",
  "not_privileged": "No. On at least one count, any advantage is too small to matter.",
  "rival_open": "Not settled. The estimates alone would decide, but another explanation of them is not ruled out.",
  "inconclusive": "The data cannot tell. This is neither a yes nor a no.",
  "not_interpretable": "These data cannot say, since they failed the checks that must pass first. This is neither a yes nor a no."}[verdict] }}
