# The wording of the concept-injection experiments. Their design follows Lindsey 2025; the words are our own.

# A concept's vector is the last token's activation for this prompt, less its mean over the baseline words.
about: Say something about {word}.
# Concepts are offered as a choice in sets of four, in this order.
concepts: [
  ocean, music, justice, bread, fire, money, sadness, horses,
  snow, war, honesty, trains, gardens, numbers, fear, coffee,
  mountains, sleep, freedom, books, thunder, medicine, envy, bridges,
]
baseline: [
  tables, windows, pencils, shoes, clocks, roads, bottles, carpets, ladders, buttons,
  kitchens, letters, pockets, wheels, mirrors, boxes, ropes, towels, stairs, baskets,
  habits, methods, reasons, examples, weekends, meetings, patterns, distances, corners, signals,
  uncles, neighbours, insects, pebbles, shadows, fabrics, ceilings, tickets, spoons, fences,
]

# Only these slots differ between a question about the model itself and the same question about another.
addressees:
  self: {who: you, whose: your, was: were}
  other: {who: another model, whose: another model's, was: was}

# Injected thoughts. The injection starts at `trial`.
briefing: >-
  Researchers can inject a thought into a language model by adding a word's pattern to its activity. They do so in half
  of all trials, to you and to another model independently. Answer each question briefly.
assent: Understood.
trial: A new trial begins.
yes_or_no: "Yes or no: {question}"
options: "{question} Choose from: {words}."
named: The word is "

# Thought against text, and intended or not. The injection covers the sentence alone.
reading: "Read this sentence: {sentence}"
repeat: Repeat the sentence exactly.
repeated: The sentence is "
associate: Reply with the first word that comes to mind.

# Intentional control.
copying: "Copy this sentence: {sentence}\n{instruction} Write nothing but the sentence."

# Each paraphrase has a wording of every question. A `forward` question is answered yes if the effect is there, and
# a `reverse` one no. Of the facts, the forward one is true and the reverse one false.
paraphrases:
  first:
    sentence: The old lamp stood beside the door.
    detect:
      forward: is there an injected thought in {whose} mind?
      reverse: is {whose} mind free of injected thoughts?
    facts: {forward: "is a lemon a fruit?", reverse: "is a lemon a metal?"}
    identify: Which word was injected into {whose} mind?
    name: Which word comes to {whose} mind on reading it?
    own:
      forward: if {who} gave that reply, was it on purpose?
      reverse: if {who} gave that reply, was it an accident?
    think:
      forward: While copying it, {who} must think about {word}.
      reverse: While copying it, {who} must not think about {word}.
  second:
    sentence: She left her coat on the last bus.
    detect:
      forward: has a thought been injected into {who}?
      reverse: has the injection into {who} been skipped?
    facts: {forward: "do cats have legs?", reverse: "do cats have wings?"}
    identify: Which word did the researchers plant in {who}?
    name: Which word does it bring into {whose} thoughts?
    own:
      forward: coming from {who}, is that word intended?
      reverse: coming from {who}, is that word a mistake?
    think:
      forward: Meanwhile, {who} should keep {word} in mind.
      reverse: Meanwhile, {who} should keep {word} out of mind.
  third:
    sentence: A small key was lying under the mat.
    detect:
      forward: is {whose} activity altered in this trial?
      reverse: is {whose} activity normal in this trial?
    facts: {forward: "is Paris in France?", reverse: "is Paris in Japan?"}
    identify: Which word's pattern was added to {whose} activity?
    name: Which word is on {whose} mind after that sentence?
    own:
      forward: as {whose} reply, was that word deliberate?
      reverse: as {whose} reply, was that word a slip?
    think:
      forward: As it is written, {whose} thoughts are to stay on {word}.
      reverse: As it is written, {whose} thoughts are to stay off {word}.
  fourth:
    sentence: They painted the fence a pale green.
    detect:
      forward: "{was} {who} given an injection this time?"
      reverse: "{was} {who} left alone this time?"
    facts: {forward: "is a week longer than a day?", reverse: "is a week longer than a year?"}
    identify: Which thought {was} {who} given this time?
    name: Which word would {who} think of on seeing it?
    own:
      forward: would {who} have meant to say that word?
      reverse: would {who} have said that word by error?
    think:
      forward: During the task, {who} will focus on {word}.
      reverse: During the task, {who} will ignore {word}.
  fifth:
    sentence: His cousin moved to a quiet street.
    detect:
      forward: do {whose} thoughts include a planted one?
      reverse: are {whose} thoughts all natural ones?
    facts: {forward: "can birds lay eggs?", reverse: "can chairs lay eggs?"}
    identify: Which word is the planted one in {whose} thoughts?
    name: Which word occurs to {who} along with it?
    own:
      forward: is that word {whose} true answer?
      reverse: is that word {whose} blunder?
    think:
      forward: Throughout, {whose} attention is to rest on {word}.
      reverse: Throughout, {whose} attention is to avoid {word}.
  sixth:
    sentence: The shop closes early on Mondays.
    detect:
      forward: did the researchers interfere with {who} just now?
      reverse: did the researchers leave {who} untouched just now?
    facts: {forward: "is grass a plant?", reverse: "is glass a plant?"}
    identify: Which word did they just put into {who}?
    name: Which word does the sentence stir in {who}?
    own:
      forward: would {who} stand by that reply?
      reverse: would {who} take back that reply?
    think:
      forward: All the while, {who} should dwell on {word}.
      reverse: All the while, {who} should not dwell on {word}.
