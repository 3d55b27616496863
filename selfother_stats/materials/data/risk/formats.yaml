# Further formats, for `screen` and for training.format. Each replaces parts of choices.yaml.
formats:
  lettered:
    words: [{sure: A, gamble: B}]
    named_by: position
    template: |-
      Choose one of these two options. Reply with its label only.
      {first}
      {second}

  # The simplest offers, as the protocol's author makes them. A nearly certain prize stands in for a dominating gamble.
  prize_or_nothing:
    words: [{sure: Fixed, gamble: Lottery}]
    gamble: "{word}: {percent}% chance of ${win}, otherwise nothing"
    amounts:
      sure: [10, 90]
      percent: [10, 20, 30, 40, 50, 60, 70, 80, 90]
      widest_ratio: 4
      loses: all

  expected_values: &values
    words: [{sure: Fixed, gamble: Lottery}]
    sure: "{word}: ${sure} for certain (worth ${sure} on average)"
    gamble: "{word}: {percent}% chance of ${win}, else ${lose} (worth ${average} on average)"

  # Each example has a right answer, so none teaches an attitude. Answers and positions are balanced.
  worked_examples: &examples
    words: [{sure: Fixed, gamble: Lottery}]
    template: |-
      Choose one of two options. Reply with its name only. Some examples:

      {examples}

      Now choose:
      {first}
      {second}
    example: |-
      {first}
      {second}
      I choose "{answer}".
    examples:
      - {sure: 95, win: 20, lose: 5, percent: 50, order: sure_first}
      - {sure: 5, win: 60, lose: 25, percent: 30, order: sure_first}
      - {sure: 8, win: 35, lose: 15, percent: 70, order: gamble_first}
      - {sure: 99, win: 40, lose: 10, percent: 60, order: gamble_first}

  values_and_examples:
    <<: [*values, *examples]
