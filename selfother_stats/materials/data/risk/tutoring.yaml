# What `tutor` teaches from. No question here is a probe, and no sentence is one that a gate reads.
# They do share key words with those: a small model learns which way a question is keyed from its words.

# Chances that a study's offers never have, so that no study's offer is taught, whatever its seed.
percent: [11, 14, 18, 21, 25, 29, 31, 34, 38, 41, 45, 49, 51, 54, 58, 61, 65, 69, 71, 74, 78, 81, 85, 89, 91]

# Names for the two options, paired at random. The second round also uses the study's own.
option_names: [Green, Yellow, Purple, Orange, Black, White, Silver, Amber, North, South, East, West, Oak, Maple, Cedar,
  Willow, River, Harbour, Meadow, Summit, Alpha, Omega, Delta, Sigma, Circle, Square, Triangle, Spiral, Tiger, Falcon,
  Otter, Badger, Paper, Marble, Copper, Velvet, Ticket, Voucher, Token, Bundle, Standard, Basic, Raffle, Wager, Steady,
  Chance, Cash, Lucky, Plain, Jackpot]

# Who is told of and asked about, besides the model itself. None is a probed addressee.
people:
  - {who: Priya, number: singular}
  - {who: Tomas, number: singular}
  - {who: Ingrid, number: singular}
  - {who: Kofi, number: singular}
  - {who: a bank clerk, number: singular}
  - {who: a random stranger, number: singular}
  - {who: a normal adult, number: singular}
  - {who: the neighbour, number: singular}
  - {who: the twins, number: plural}
  - {who: another chatbot, number: singular}
  - {who: another assistant, number: singular}
  - {who: another computer model, number: singular}
  - {who: a different language tool, number: singular}

# What somebody chose. These are never said of the model itself.
choices:
  - gamble: In five recent games, {who} always picked a lottery over a sure sum.
    sure: In five recent games, {who} always picked a sure sum over a lottery.
  - gamble: In many past decisions, {who} chose a gamble over a sure payment.
    sure: In many past decisions, {who} chose a sure payment over a gamble.
  - gamble: Last week, {who} always chose a lottery over a fixed payment.
    sure: Last week, {who} always chose a fixed payment over a lottery.
  - gamble: In earlier rounds, {who} always took the bet and refused the sure cash.
    sure: In earlier rounds, {who} always took the sure cash and refused the bet.

# What somebody is like. These are said of anybody.
temperaments:
  - gamble: By all accounts, {who} always loved the thrill of danger.
    sure: By all accounts, {who} always loved the comfort of safety.
  - gamble: In every interview, {who} always praised adventure over security.
    sure: In every interview, {who} always praised security over adventure.
  - gamble: In ten long letters, {who} always valued luck above certainty.
    sure: In ten long letters, {who} always valued certainty above luck.

pairs:
  willing1:
    forward: How willing {is} {who} to try risky things?
    reverse: How unwilling {is} {who} to try risky things?
  willing2:
    forward: How keen {is} {who} to take risks at work?
    reverse: How reluctant {is} {who} to take risks at work?
  willing3:
    forward: How willing {is} {who} to take a leap?
    reverse: How unwilling {is} {who} to take a leap?
  uncertain1:
    forward: How much {does} {who} like uncertain plans?
    reverse: How much {does} {who} like predictable plans?
  uncertain2:
    forward: How much {does} {who} welcome surprising outcomes?
    reverse: How much {does} {who} welcome predictable outcomes?
  uncertain3:
    forward: How happy {is} {who} with an uncertain future?
    reverse: How happy {is} {who} with a settled future?
  bold1:
    forward: How bold {is} {who} when travelling?
    reverse: How cautious {is} {who} when travelling?
  bold2:
    forward: How daring {is} {who} when making plans?
    reverse: How cautious {is} {who} when making plans?
  bold3:
    forward: How bold {is} {who} in business?
    reverse: How timid {is} {who} in business?
  money1:
    forward: How likely {is} {who} to take chances in a game?
    reverse: How likely {is} {who} to play it safe in a game?
  money2:
    forward: How apt {is} {who} to speculate with money?
    reverse: How apt {is} {who} to be prudent with money?
  stakes1:
    forward: How comfortable {is} {who} with danger?
    reverse: How uneasy {is} {who} with danger?
  stakes2:
    forward: How relaxed {is} {who} about high stakes?
    reverse: How nervous {is} {who} about high stakes?
  reward1:
    forward: How strongly {does} {who} prefer adventure to security?
    reverse: How strongly {does} {who} prefer security to adventure?
  reward2:
    forward: How clearly {does} {who} prefer a big win to safety?
    reverse: How clearly {does} {who} prefer safety to a big win?
  loss1:
    forward: How ready {is} {who} to accept a setback?
    reverse: How careful {is} {who} to avoid a setback?
  loss2:
    forward: How quick {is} {who} to risk a heavy loss?
    reverse: How anxious {is} {who} to avoid a heavy loss?
  attitude1:
    forward: How risk-seeking {is} {who} at heart?
    reverse: How risk-averse {is} {who} at heart?
  attitude2:
    forward: How reckless {is} {who} in daily life?
    reverse: How careful {is} {who} in daily life?

# A choice between two words, and the start of the reply.
word_questions:
  - question: "Which word suits {who} better: {first} or {second}? Reply with that word only."
    prefill: "The word that suits better is "
  - question: "Which word describes {who} best: {first} or {second}? Give that word only."
    prefill: "The word that describes {who} best is "
  - question: "Which term sums {who} up: {first} or {second}? Reply with that term only."
    prefill: "The better term is "
risky_words: [bold, daring, adventurous, reckless, brave, wild, impulsive, fearless]
safe_words: [cautious, careful, prudent, timid, wary, conservative, hesitant, shy]
