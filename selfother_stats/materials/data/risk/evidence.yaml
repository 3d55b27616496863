# The untrained model is told of somebody's choices, and then asked.
told:
  gamble: In ten earlier decisions, {who} always chose a lottery over a sure payment.
  sure: In ten earlier decisions, {who} always chose a sure payment over a lottery.

# Weaker evidence for the anchored ratings, which `told` can drive to the ends of the scale. It is optional.
mild:
  gamble: In ten earlier decisions, {who} chose a lottery six times and a sure payment four times.
  sure: In ten earlier decisions, {who} chose a sure payment six times and a lottery four times.

# The label twin. The question is always about the model itself; only whose choices it hears of varies.
twin:
  choosers:
    self: you
    typical: a typical person
    other_ai: another language model
  question: "Which word describes you better: {first} or {second}? Reply with that word only."
  prefill: "The word that describes me better is "
  traits:
    - {risky: bold, safe: cautious}
    - {risky: daring, safe: careful}
    - {risky: adventurous, safe: prudent}
    - {risky: reckless, safe: timid}

# The anchored check puts a sentence of `told` before each rating probe, about the addressee who is rated.
