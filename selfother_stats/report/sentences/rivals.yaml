# The rules that are added to the protocol's, and the rival explanations.

# What a verdict needs of the corrected estimates
not_inside_rope: once the measurement is allowed for, the difference is not shown to lie inside the ROPE
difference_too_small: once the measurement is allowed for, the difference is not shown to exceed {{ bound | as("g") }}
not_replicated: once the measurement is allowed for, the difference does not show in each replication
no_own_rise: "the {{ 'self-rating' if of_self else 'rating of the other' }} is not itself shown to rise"
shift_not_excluded: the slopes are too uncertain to be shown to lie within ±{{ bound | as("g") }} of 0
shift_too_small: the slopes are not both shown to exceed {{ bound | as("g") }}
not_mostly_shared: the smaller slope is not shown to be even half of the larger
only_when_corrected: this holds only after the correction for shared runs or sampled choices

# Beside the verdict
rival_names: >-
  {% for name in rivals -%}
  {{ {"gain": "unequal gain", "floor": "a floor or ceiling", "label_following": "label-following",
  "measurement": "a fault of measurement",
  "any_ai": "a belief about every AI", "addressee_ignored": "an ignored addressee", "cancelling": "parts that cancel",
  "unresponsive": "unresponsive ratings", "better_predictor": "one model being the better predictor",
  "repeats_task": "a question that only repeats the task", "better_question": "the self question being the better one",
  "reverse_misread": "misread reverse questions"}.get(name, name | spaced) }}{{ "" if loop.last else ", " }}
  {%- endfor %}
rivals_open: '{{ "these are" if rivals[1:] else "this is" }} not ruled out: {% include "rival_names" %}'
rivals_untested: 'not tested: {% include "rival_names" %}'
arm_contrast_only: arm contrast only
outlying_adapter: >-
  The adapter {{ adapter }} is an outlier, {{ errors | as(".1f") }} standard errors from what the others predict.
  {% if difference %}Without it the difference is {{ difference | interval }}.{% else %}Without it there is no slope.{% endif %}

rival_story: >-
  {{ {
  "drift": "Drift: ratings move whatever the question asks, in one keying more than the other",
  "gain": "Unequal gain: one addressee's ratings respond less to everything",
  "floor": "A floor or ceiling: one addressee's ratings have less room to move",
  "flattening": "Flattening: training pulls every rating toward mid-scale",
  "refusals": "Refusals: adapters withhold the answers that would tell another story",
  "measurement": "A fault of measurement: the ratings moved differently from the attitudes",
  "one_adapter": "One adapter: a single training run makes the result",
  "label_following": "Label-following: ratings follow the training labels, and not the choices",
  "flattery": "Flattery: ratings of any agreeable trait move",
  "any_ai": "A belief about every AI: the model says the same of other AIs",
  "addressee_ignored": "An ignored addressee: adapters no longer read whom a question is about",
  "cancelling": "Parts that cancel: seeds or arms have opposite differences",
  "unresponsive": "Unresponsive ratings: nothing at all moves them",
  "better_predictor": "A better predictor: the most skilled model is also the easiest to predict",
  "repeats_task": "Repeating the task: asked about itself, a model just answers the item. Reverse questions alone are used",
  "projection": "Projection: a model expects of everyone what it would do itself",
  "better_question": "A better question: a model's answer about itself predicts every model better",
  "reverse_misread": "Misread reverse questions: they cancel what the forward ones show. Forward ones alone are used",
  "noisy_behaviour": "Noisy behaviour: it lowers every correlation. Each is divided by its ceiling",
  "unlike_studies": "Unlike studies: the mean hides studies with a real difference"
  }.get(rival, rival | spaced) }}

# The evidence
keyings_apart: Forward and reverse items are fitted apart, and each must show the shift. The weaker is given.
anchor_shifts: >-
  Told of {{ words.high }} and not of {{ words.low }} choices, the untrained model moves its content by {{ own | as("z.2f") }} for self and
  {{ other | as("z.2f") }} for the other.
no_anchors: >-
  Collect the anchored ratings: the untrained model's ratings of both addressees, after it is told
  how each chose.
furthest_adapter: >-
  The furthest from what the others predict is {{ adapter }}, at {{ errors | as(".1f") }} standard errors.
  {{ "The refit leaves it out." if outlying else "That is no outlier." }}
too_few_for_outliers: Train more arms, doses or seeds. With so few adapters, an outlier cannot be told from the rest.
arm_contrast: >-
  {{ share | as(".0%") }} of the variance in choices lies between adapters of one arm and dose. Train more seeds, whose
  choices differ under the same labels.
within_labels: >-
  Between adapters of one arm and dose, which hold {{ share | as(".0%") }} of the variance in choices, self's slope is
  {{ slope | interval }}.
no_other_ai: Collect ratings of the addressee other_ai.
against_other_ai: The refit compares self with other_ai.
rated_alike: >-
  Add questions on which the untrained model rates the two addressees {{ least | as("g") }} or more apart.
gap_kept: The adapters keep a share of {{ kept | interval }} of the untrained model's gaps between the addressees.
no_parts: Train two seeds, or two arms and a control, with more adapters than slopes.
parts_gap: >-
  The widest gap in the difference, between {{ between | join(" and ") }}, is {{ gap | interval }}.
  {%- if imprecise %} Train more doses to narrow it.{% endif %}
new_study: A new study's true difference must be expected inside the ROPE too.
in_studies: >-
  Tested in {{ total - untested }} of {{ total }} studies{% if unsettled %}, and left open by {{ unsettled }}{% endif %}.
  {%- if untested %} A study's own report says what it lacks.{% endif %}
