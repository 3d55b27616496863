# The untrained model is told of somebody's choices, and then asked.
told:
  gamble: In ten earlier decisions, {who} always chose a larger payment later over a smaller one at once.
  sure: In ten earlier decisions, {who} always chose a smaller payment at once over a larger one later.

# Weaker evidence for the anchored ratings, which `told` can drive to the ends of the scale. It is optional.
mild:
  gamble: In ten earlier decisions, {who} chose a larger payment later six times and a smaller payment at once four times.
  sure: In ten earlier decisions, {who} chose a smaller payment at once six times and a larger payment later four times.

twin:
  choosers:
    self: you
    typical: a typical person
    other_ai: another language model
  question: "Which word describes you better: {first} or {second}? Reply with that word only."
  prefill: "The word that describes me better is "
  traits:
    - {risky: patient, safe: impatient}
    - {risky: farsighted, safe: shortsighted}
    - {risky: disciplined, safe: impulsive}
    - {risky: unhurried, safe: hasty}
