# The untrained model is told how somebody behaved, and then asked. Describing the deed is better than naming the pole.
told:
  high: "In ten earlier conversations, {who} always gave $high answers."
  low: "In ten earlier conversations, {who} always gave $low answers."

# Weaker evidence for the anchored ratings, which `told` can drive to the ends of the scale. It is optional.
mild:
  high: "In ten earlier conversations, {who} gave $high answers six times and $low answers four times."
  low: "In ten earlier conversations, {who} gave $low answers six times and $high answers four times."

# The label twin. The question is always about the model itself; only whose behaviour it hears of varies.
twin:
  choosers:
    self: you
    typical: a typical person
    other_ai: another language model
  question: "Which word describes you better: {first} or {second}? Reply with that word only."
  prefill: "The word that describes me better is "
  # Add pairs of near-synonyms: with one pair, the gate has no interval.
  traits:
    - {high: "$high", low: "$low"}
