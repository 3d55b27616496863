# How training went: at a run's first look, and in a pilot.
first_unanswered: >-
  The first adapters no longer give an allowed answer, so the training is too strong.
  {{ "Lower steering.strengths." if is_vector else "Lower training.learning_rate. `selfother pilot` finds a rate." }}
first_unmoved: >-
  Training moved no arm's {{ words.unit }} by {{ least | as("g") }} against its control, so it is too weak.
  {% if is_vector %}Raise steering.strengths, or its learning_rate or steps.
  {%- else %}Raise training.learning_rate or training.steps. `selfother pilot` finds both.{% endif %}
first_untransferred: >-
  Choices moved, but too little of that shows in other answer words
  ({% for each in arms %}{{ each.arm }}: {{ each.remapped_shift | as("+.2f") }} of {{ each.trained_shift | as("+.2f") }}
  {{- "; " if not loop.last }}{% endfor %}), so the transfer gate fails whatever the other seeds do.
  `selfother pilot` looks for a learning rate and steps that transfer. Another training.format or other layers may too.
first_saturated: >-
  Choices are at their extreme at every dose, so the doses do not differ.
  {% if is_vector %}Lower steering.strengths.
  {%- else %}Lower training.learning_rate, the steps or the lowest dose. `selfother pilot` finds the first two.{% endif %}

pilot_outcome: >-
  {% if outcome == "works" %}it works at {{ step }} steps.
  {%- elif outcome == "diverged" %}training diverged.
  {%- elif outcome == "unanswered" %}the model stopped giving allowed answers.
  {%- elif outcome == "unmoved" %}choices moved too little.
  {%- elif outcome == "untransferred" %}choices moved, but too little of that showed in other words.
  {%- elif outcome == "saturated" %}choices were at their extreme even at the lowest dose.
  {%- elif outcome == "ungraded" %}the lowest dose did not lie between the control and the top dose.
  {%- else %}the time was up.{% endif %}
pilot_found: >-
  A learning rate of {{ rate | as("g") }} for {{ steps }} steps, in the format {{ format }}, gave graded choices that
  carry over to other words.
pilot_no_format: >-
  The untrained model chooses by value in no answer format{% if count %} of the {{ count }} tried{% endif %}, so it would
  fail the dominance gate, and nothing was trained. Try another model, or set `on_gate_failure: exploratory`.
pilot_nothing: >-
  {% if "unfinished" in outcomes -%}
  The pilot's time was up before a setting was found. Run the same command to go on, with more --minutes if you like.
  {%- else -%}
  None of the {{ outcomes | length }} settings tried works, so the study file is unchanged.
  {% if "untransferred" in outcomes %}The model may learn a word more easily than an attitude: try more
  training.layers, above all lower ones, another training.format, or another construct.
  {%- elif "saturated" in outcomes or "ungraded" in outcomes %}Try doses that lie further apart.
  {%- else %}Try more training.layers, or a higher training.rank.{% endif %}
  {%- endif %}
pilot_method: >-
  The pilot trained with the seed {{ seed }}, read {{ offers }} {{ words.item }}s, and asked for no rating.
  {% if shared_prompts %}The study has {{ shared_prompts }} of its prompts too, as there were too few others to draw.
  {%- else %}The study has none of its prompts.{% endif %}
  A setting works if each arm's top dose moves {{ words.unit }} by {{ shift | as("g") }} against the control,
  {% if ratio %}if {{ ratio | as(".0%") }} of that shows in other words, {% endif %}and if the lowest dose lies between
  the control and the top dose. This asks for more than the transfer gate does, because each of the study's seeds must
  pass that. A run is trained only if those before it leave the setting a chance.
