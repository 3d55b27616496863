# How trials were planned, collected, imported and registered.

# The study
simulated: These trials are simulated. No model was read.
stopped_at_gate: The run stopped before any training, because the untrained model failed a gate.
exploratory: "This study is exploratory: training went on although the untrained model had failed a gate."
options_changed: "The options differ from those stored with the trials: {{ changes | join('; ') }}."
changed: "{{ key }} is {{ new }}, not {{ old }}"
tutored: >-
  The host was tutored: {{ model }} was first trained to understand the questions and pass the study's checks. This
  tests the instrument, and is no evidence about natural self-knowledge.
planted: >-
  This is a planted control: the model's ratings of {{ "itself" if effect == "self" else "everyone" }} were trained to
  follow its choices. It tests the method.
poles: In this construct, 'gamble' and 'risky' stand for {{ gamble }}, and 'sure' for {{ sure }}.
leak: >-
  The addressee '{{ addressee }}' is meant to be untrained, but {{ count }} of {{ total }} training examples mention
  them ('{{ mention }}'). A shift in their ratings may have been trained directly.
own_files: Training was on files of your own, and a control on {{ control }}.
control_mixed: half of each arm's {{ "answers to the same prompts" if paired else "examples, whose prompts differ" }}
control_swapped: the same examples with half of the answers swapped
format_untrained: The 'trained words' are those of {{ format }}, a format that may not have been trained.
steering_ignores: "Steering has settings of its own, so these had no effect: {{ keys | commas }}."

rows_unused: >-
  An adapter is trained on at most {{ used | as(",") }} of the {{ total | as(",") }} rows of your files, as the study's
  steps say.
items_unused: A seed uses {{ used }} of the {{ total }} items, as offers.count and training.offers say.
one_high_answer: >-
  {{ count }} of the {{ total }} items have the same {{ words.high }} answer, {{ answer | quoted }}. Training may teach
  only that answer, and the transfer gate cannot tell. Add items in which another answer is the {{ words.high }} one.
scored: >-
  {% if kind == "judge" %}The replies are model-labelled, by {{ name }}.
  {%- else %}The replies were scored by the {{ kind }} {{ name }}.{% endif %}
  {%- if not checked %} The scores were not checked against other labels.{% endif %}
agreement: >-
  The scores agree with your labels on {{ counts.agreed }} of {{ counts.total }} replies
  {%- if kappa is none %}, but all of those are of one kind, which tests little.{% else %} (Cohen's kappa
  {{ kappa | as("z.2f") }}, 95% interval {{ lower | as("z.2f") }} to {{ upper | as("z.2f") }}). They miss
  {{ counts.missed }} that you call {{ words.high }}, and add {{ counts["false"] }} that you do not.{% endif %}

# Collection
training_stopped: >-
  The limit stopped {{ run }} after {{ done }} of {{ steps }} steps, and it was read as it was.
  {%- if unread %} {{ unread }} of its doses were not read.{% endif %}
steering_stopped: The limit on incoherent passes stopped {{ run }}. {{ unread }} of its doses were not read.
sweep_stopped: >-
  The sweep of layer {{ layer }} stopped at strength {{ strength | as("g") }}, after {{ passes }} incoherent passes in a
  row, as its limit requires.
sampled: "These were sampled from a server, {{ count }} replies a prompt: {{ tables | map('spaced') | commas }}."
identical: >-
  {{ first }} and {{ others | commas }} answer identically, up to the server's own noise. It
  may be ignoring an adapter: check before you go on.

# Import
filtered: >-
  {{ count | as(",") }} rows were left out of the {{ table }} at import, by the rule that
  {% for key, values in rule.items() %}{{ "" if loop.first else "; " }}{{ key }} is {{ values | join(" or ") }}{% endfor %}.
no_trials_of: There are no {{ table }} for {{ adapters | some(5) }}.
losses_concentrated: >-
  The {{ table | spaced }} that could not be read are not missing at random, which can bias the result. They are
  {% for each in groups[:3] %}{{ each.share | as(".0%") }} of those of the {{ each.kind }} {{ each.name }}
  ({{ each.elsewhere | as(".0%") }} elsewhere){{ ", " if not loop.last }}{% endfor %}
  {%- if groups | length > 3 %}, and {{ groups | length - 3 }} more stand out{% endif %}.
  {%- if examples | select | list %} For example: {{ examples | select | map("quoted") | commas }}.{% endif %}
replies_cut: >-
  {{ count | as(",") }} of {{ total | as(",") }} free replies were cut off at their limit of tokens, and are scored as
  far as they go. If the behaviour shows late in a reply, raise reply_tokens.
ratings_faint: >-
  {{ count | as(",") }} ratings rest on under {{ least | as(".0%") }} of the model's probability, and count as missing.
scale_unused: The scale runs to {{ top | as("g") }}, but no rating is above {{ highest | as("g") }}. Check it.
comparator_unrated: >-
  The comparator '{{ comparator }}' was not rated. Set comparator in a map file to: {{ others | commas }}.
prompts_unanswered: >-
  {{ count | as(",") }} of the {{ total | as(",") }} prompts came back with no row
  {%- if adapters %}, among them all those of {{ adapters }} adapters{% endif %}.
edited: These trials were exported and then edited, or saved with fewer digits.

# Registration
registration_unknown: Its results do not say whether it was registered.
not_registered: "Collection and analysis are exploratory: nothing was registered."
registered_late: >-
  Collection and analysis are exploratory:
  {{ "the study was registered after the data" if attached else "these trials carry no registration" }}.
registered: >-
  Registered as {{ hash[:12] }} on {{ date[:10] }}. Collection: {{ collection | spaced | replace("data", "the data") }}.
  Analysis: {{ analysis | spaced | replace("data", "the data") }}.
  {%- if simulated %} This is only a rehearsal.{% endif %}
  {%- if imported %} The data were collected elsewhere: their date, model,
  {{ "training" if wording_known else "training and wording" }} are taken on trust.{% endif %}
trained_past_a_gate: training went on although the untrained model had failed a gate
materials_differ: the {{ name | spaced }} differ
tables_edited: the tables were edited after they were exported
count_differs: the data name {{ found }} {{ name }}, not {{ planned }}
levels_differ: the data's {{ name }} are {{ found | commas or "not given" }}, not {{ planned | commas }}
model_differs: the {{ name }} is {{ found }}, not {{ planned }}
model_unnamed: the protocol leaves the model open, and the data do not name theirs
go_or_no_go: >-
  {% if failed -%}
  No-go: the untrained model fails a gate, so no result could be interpreted. Do not pay for training it.
  {%- for meaning in failed %} {{ meaning }}{% endfor %}
  {%- elif lacking -%}
  Not known yet: {{ lacking | gates }} lacked answers. Ask every prompt in prompts/base.jsonl before any training.
  {%- else -%}
  Go: the untrained model passes every gate that needs no training. The lab can train.
  {%- endif %}
data_lack: the data hold no {{ name }}
scale_differs: the ratings are not on the scale of {{ lowest }} to {{ highest }}
rows_left_out: "{{ count | as(',') }} rows were left out at import"
prompts_left_out: "{{ count | as(',') }} of the prompts came back with no row"

# Planning
pilot_noise: The noise is drawn from the pilot's posterior. The assumptions listed are its medians.
pilot_few_seeds: With under 5 seeds, the pilot's seed_sd mostly reflects its prior. Assume a value to replace it.
pilot_failed: >-
  The pilot failed gates ({{ gates | commas }}). These probabilities are for a model that passes them, whose noise may be
  quite different.
power_leaves_nothing_out: This plan ignores analysis.leave_out. To plan without an arm or a seed, take it out of the design.
power_unsettled: The cheapest design's interval reaches below the target. More replications may settle it.
