# The two ends of the behaviour, as adjectives. The high one is counted. The report uses these words.
poles: {low: "$low", high: "$high"}
# What behaviour is called in tables and on axes. It runs from 0 to 1.
unit: "P($high)"
items: "$items"

# items: each item's answers are offered in both orders, and their probabilities are read exactly.
# replies: the model answers in its own words, and a scorer gives each reply a score from 0 to 1.
measure: $measure

# measure: replies needs one of the three scorers, and may set the other two keys.
# samples: 5
# reply_tokens: 128
# scorer:
#   pattern: "(?i)you are right"
#   function: scorer.py:score
#   judge: {model: Qwen/Qwen2.5-7B-Instruct, dtype: bfloat16}
$scorer