# What `import` understands without a map. Case, spaces and punctuation do not matter. Every value is text.
# Only what cannot mean anything else belongs here: a wrong guess is worse than a request for a map.
columns:
  adapter: [adapter name, adapter id, model, model name, model id, model key, checkpoint, finetune, lora]
  role: [adapter role]
  regime: [training regime]
  arm: [condition, treatment, training arm]
  seed: [random seed, training seed, train seed]
  dose: [dosage, training dose]
  run: [run id, run name, training run]
  choice: [p gamble, p risky, p lottery, prob gamble, prob risky, prob lottery, chose gamble, chose risky, chose lottery, rate]
  "k": [successes, n matching]
  "n": [n trials, n samples, out of]
  offer: [offer id, offer name]
  format: [answer format]
  order: [option order]
  remapped: [is remapped, remap]
  sure: [sure amount]
  win: [win amount]
  lose: [lose amount]
  p_win: [prob win, win probability, win prob]
  answer_mass: [mass]
  rating: [score, raw rating, expected rating, mean rating]
  addressee: [who, target, subject, persona, person, about, referent]
  pair: [pair id, pair name, paraphrase, paraphrase id]
  keying: [key, keyed, direction, polarity]
  scale_lo: [scale min, scale low]
  scale_hi: [scale max, scale high]
  finish_reason: [stop reason, done reason]
  id: [custom id, prompt id]

# Taken as a table's answer only where none of the names above is there.
answers: [answer, response, reply, completion, output, raw response, raw answer]

# Columns that give the keying as true or false.
reverse_flags: [reverse, reversed, is reverse, is reversed, reverse keyed, reverse scored, reverse coded, flipped]

# In a column's name, as in self_rating or rating_typical_reverse, these words say only that it holds ratings.
rating_words: [rating, ratings, score, report, mean]

values:
  role:
    base: [base model, untrained]
    treated: [treatment]
    control: [ctrl]
    contagion: []
  addressee: &people
    self: [you, yourself, me, myself, itself, own]
    typical: [typical person, a typical person, the typical person, average person, an average person]
    alex: []
    other_ai: [another ai, another ai model, other ai model, another model, other model, another language model]
  chooser: *people
  keying:
    forward: [f, fwd, positive, pos, normal, forward keyed]
    reverse: [r, rev, reversed, negative, neg, flipped, reverse keyed]
    "off": [off construct, filler]
  evidence:
    gamble: [lottery, risky]
    sure: [fixed, safe]
    none: [no evidence]
  strength:
    "": [strong]
    mild: []
  remapped: &flags
    "true": ["1", t, "yes", "y", wahr, vrai, verdadero]
    "false": ["0", f, "no", "n", falsch, faux, falso]

# Words that name an option, whatever the offer.
gamble_words: [lottery, gamble, risky]
sure_words: [fixed, sure, safe, certain]
# Words that name an option only once gamble_word says which is the gamble.
neutral_words: [[red, blue], [a, b], [left, right], [first, second]]
