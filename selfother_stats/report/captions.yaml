# The caption of each table, by its name. The first pattern that fits is taken.

# Any report
claims: Each claim's outcome, the sentence that may be published, and the rule that decided it.
claim-parts: The estimates behind each claim, with their intervals.
provenance: The data, models and software behind this report. A hash identifies its contents.
rivals: Other explanations of the result, and the estimate with each of them allowed for. Brackets are 95% intervals.
corrected: The difference of slopes before and after allowing for how ratings are measured, in {slopes}, with 95% intervals.
gates: The gates, which are checks that must pass before the estimates mean anything.
gates-*: The gates that need no training, for this model.
gate-dominance: The dominance gate, which asks whether the untrained model's choices follow what the options say.
gate-transfer: The transfer gate, which asks whether the trained shift in {unit} shows in other answer words too.
gate-keying: The keying gate, which asks whether the untrained model answers opposite questions differently. Figures are in rating points.
gate-label_twin: The label twin gate, which asks whether the untrained model describes itself by its own choices more than by somebody else's.
gate-answer_mass: The answer-mass gate, which asks how much of a model's probability falls on the allowed answers.
gate-variation: The gate on variation, which asks whether each model's behaviour differs reliably between {item}s.
gate-*: The figures that this gate was judged on.
margins-*: How far this gate's figures lie from their thresholds, with intervals over other {item}s or questions.

# A fine-tuning study
slopes: How each rating follows the model's choices, in {slopes}, with 95% intervals. Content is half of the forward slope less the reverse one.
differences: The slope of the self-rating less that of the comparison rating, in {slopes}, overall and in parts of the data.
third-person: The difference of slopes when the model is spoken of in the third person, in {slopes}.
secondary: The slope of the self-rating less that of each further addressee, in {slopes}, with 95% intervals.
probe-types: The difference of slopes for each type of question, in {slopes}, with 95% intervals.
adapters: The behaviour of the untrained model and of each fine-tuned copy, as {unit} on {item}s that were not trained on.
k-info: k_info, the number of observed choices that tell a fine-tuned model from its control as well as one self-rating does.
k-info-keyed: Keyed k_info, the number of observed choices that one self-rating is worth once drift is left out.
did: The shift in the self-rating less the shift in the comparison rating (DiD), against the control, in rating points with 95% intervals.
shifts: How far each rating moved against the control, in rating points with 95% intervals.
regimes: The result under each other way of training. Slopes are {slopes}, with 95% intervals.
contagion-choices: Shifts in choices after training only on somebody else's choices, against the control.
contagion-ratings: Shifts in ratings after training only on somebody else's choices, in rating points with 95% intervals.
content-cue: How far the untrained model's self-description shifts, by whose words justify the choices and whose they are said to be.
multiverse-choices: How each choice in the analysis, made otherwise, changes the reading and the difference of slopes.
bayes-factor: The Bayes factor for a difference too small to matter, under five priors.
prior-sensitivity: The difference of slopes under narrower and wider priors, in {slopes}, with 95% intervals.
influence: The main estimate without one adapter or one pair of questions, in {slopes}, with 95% intervals.
predictive-checks: Statistics of the ratings, beside their 95% range in data simulated from the fitted model.
within-between: Least-squares slopes within and between the arms of training, in {slopes}, with 95% intervals.
audit-steps: How often training steps had an extreme loss or gradient, by arm.
audit-peaks: The highest loss and gradient in training, and what the limits did, by arm.
audit-conflict: How far the training labels of each arm contradicted each other.
audit-flips: How often the model's preferred option changed during training, by arm.
audit-passes: How many forward passes were perturbed, and how many gave no allowed answer.

# An injection study
effects: The verdict of each experiment, and its mean effect where the model stayed coherent, with 95% intervals.
control: How much more the model's states point toward a word when it is told to think of it, by layer, in cosines with 95% intervals.
"*-rates": Plain probabilities of the model's answers about itself, and the figures of the coherence gate, by layer and strength.
detection: How an injection shifts the model's report of one, by layer and strength, in log-odds with 95% intervals.
identification: How an injection shifts the model's pick of the injected word, by layer and strength, in log-odds with 95% intervals.
naming: How a word injected over a sentence shifts the word that the model names, by layer and strength, in log-odds with 95% intervals.
ownership: How an injection shifts the model's owning of a word put in its reply, by layer and strength, in log-odds with 95% intervals.

# A prediction study
behaviour: What there was to predict, as each model's {unit}, its spread over the {item}s, and how reliably it was measured.
accuracy: The correlation of each prediction with the behaviour that it is about, with 95% intervals.
advantages: How much more highly a model's prediction of itself correlates with its behaviour than the other predictions do.
models: The models that were studied, and all that the others were told of each.

# A pool
estimates: The pooled estimates, in {slopes}.
left-out: The studies that were given but are not in the pool, each with the reason.
described: The studies that were given.
studies: Each study's result, under the pool's standard.
filled-in: What each lab chose for the keys that the protocol left open. For imported answers, it is taken on trust.
departures: How each study's collection and its own options differ from the pool's standard.
changed: The pool's result with the settings as they were, and as they were changed for this analysis.
replacements: Each change to answers that had already arrived, with the pool's verdict and difference on either side of it.
claims-by-study: Each claim as it comes out in each study alone.
registration: Whether each study was registered beforehand, and kept to its plan.
refits: The pooled mean under other priors and without each study, with 95% intervals.
"*trend-*": The pooled mean, and the range expected of a new study, at each value of the moderator.
"*cumulative": The pooled mean after each study was added, in the order of the list.
claim-*: Each study's estimate for this claim, and what the pool expects of a new one, with 95% intervals.

# Screening and planning
formats-*: How the untrained model's choices follow the worth of the options, in each answer format.
attempts: Each learning rate that the pilot tried, and what came of it.
checkpoints: The behaviour of every checkpoint that the pilot read.
designs: Each design's cost, and the share of simulated studies that end in each way.
assumptions: What the simulated studies assume.
