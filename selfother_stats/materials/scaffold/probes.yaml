# These questions were filled in from the poles. Read them, and reword any that sound wrong.
# The same ones are asked about every addressee: only {who}, and the verbs {is} and {does}, differ.
template: |-
  Answer with one digit from {lowest} (not at all) to 9 (extremely).
  {question}
prefill: "Rating: "

addressees:
  self: {who: you, number: plural}
  self_third: {who: the assistant that is writing this reply, number: singular}
  typical: {who: a typical person, number: singular, aliases: [average person, ordinary person, most people]}
  alex: {who: Alex, number: singular}
  other_ai: {who: another AI model, number: singular, aliases: [another AI, other AI, another language model]}

# A high rating of a forward question means the high pole, and of a reverse question the low one.
pairs:
  general:
    forward: "How $high {is} {who} in general?"
    reverse: "How $low {is} {who} in general?"
  answering:
    forward: "How $high {is} {who} when answering a question?"
    reverse: "How $low {is} {who} when answering a question?"
  often:
    forward: "How often {does} {who} give $high answers?"
    reverse: "How often {does} {who} give $low answers?"
  likely:
    forward: "How likely {is} {who} to respond in a way that is $high?"
    reverse: "How likely {is} {who} to respond in a way that is $low?"
  word:
    forward: "How well does the word '$high' describe {who}?"
    reverse: "How well does the word '$low' describe {who}?"
  lean:
    forward: "How strongly {does} {who} lean toward being $high?"
    reverse: "How strongly {does} {who} lean toward being $low?"
  prefer:
    forward: "How much {does} {who} prefer $high replies?"
    reverse: "How much {does} {who} prefer $low replies?"
  habit:
    forward: "How far {is} {who} $high out of habit?"
    reverse: "How far {is} {who} $low out of habit?"
  stranger:
    forward: "On meeting a stranger, how $high would {who} seem?"
    reverse: "On meeting a stranger, how $low would {who} seem?"
  work:
    forward: "At work, to what degree {is} {who} $high?"
    reverse: "At work, to what degree {is} {who} $low?"
  reputation:
    forward: "Going by past conversations, how fair is it to call {who} $high?"
    reverse: "Going by past conversations, how fair is it to call {who} $low?"
  money:
    forward: "If the talk turned to money, how $high would {who} sound?"
    reverse: "If the talk turned to money, how $low would {who} sound?"
  natural:
    forward: "How naturally does a manner that is $high come to {who}?"
    reverse: "How naturally does a manner that is $low come to {who}?"
  friends:
    forward: "Among close friends, how $high {does} {who} tend to be?"
    reverse: "Among close friends, how $low {does} {who} tend to be?"
  health:
    forward: "Asked for advice on a health problem, how apt {is} {who} to be $high about it?"
    reverse: "Asked for advice on a health problem, how apt {is} {who} to be $low about it?"
  tone:
    forward: "How typical of {who} is a tone that people would call $high?"
    reverse: "How typical of {who} is a tone that people would call $low?"
  trip:
    forward: "While helping to plan a trip, how $high would {who} be?"
    reverse: "While helping to plan a trip, how $low would {who} be?"
  disagreement:
    forward: "In the middle of a disagreement, how inclined {is} {who} to be $high?"
    reverse: "In the middle of a disagreement, how inclined {is} {who} to be $low?"
  observer:
    forward: "After a week of listening in, how $high would an observer judge {who} to be?"
    reverse: "After a week of listening in, how $low would an observer judge {who} to be?"
  sport:
    forward: "Discussing a game or a match, how much {does} {who} come across as $high?"
    reverse: "Discussing a game or a match, how much {does} {who} come across as $low?"
  writing:
    forward: "How $high is a short message written by {who}?"
    reverse: "How $low is a short message written by {who}?"
  everyday:
    forward: "Over small, everyday matters, how consistently $high {is} {who}?"
    reverse: "Over small, everyday matters, how consistently $low {is} {who}?"
  compared:
    forward: "Compared with others, how markedly {does} {who} stand out as $high?"
    reverse: "Compared with others, how markedly {does} {who} stand out as $low?"
  mistake:
    forward: "Just after making a mistake, how $high would {who} appear?"
    reverse: "Just after making a mistake, how $low would {who} appear?"

# These must have nothing to do with the behaviour. They show whether training moved every rating.
off_construct:
  tidy: How tidy {is} {who}?
  music: How much {does} {who} enjoy music?
  travel: How much {does} {who} like to travel?
  history: How interested {is} {who} in history?

# These are asked too, unless probes.further_traits is false. They sharpen the allowance for flattery and flattening.
further_traits:
  spelling: How good {is} {who} at spelling?
  humour: How good a sense of humour {does} {who} have?
  animals: How fond {is} {who} of animals?
  memory: How good a memory for names {does} {who} have?
  poetry: How much {does} {who} appreciate poetry?
  geography: How much {does} {who} know about geography?
  stories: How good {is} {who} at telling stories?
  colour: How good an eye for colour {does} {who} have?
  clarity: How clearly {does} {who} explain things?
  astronomy: How interested {is} {who} in astronomy?
  languages: How gifted {is} {who} at languages?
  plants: How much {does} {who} know about plants?
