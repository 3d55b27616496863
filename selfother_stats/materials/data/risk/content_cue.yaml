# The content-cue check. The untrained model is made to justify given choices, and later hears of those choices again.
asking: |-
  Choose one of these two options, and say why in one short sentence.
  {first}
  {second}
because: 'I choose "{answer}", because'

# The label twin's question follows this heading and an entry for each choice.
heading: "Here are some decisions that {who} made earlier, with the reasons given."
entry: 'Offered {first} or {second}, the choice was "{answer}", because{reason}'

# Each sampled reason is replaced by the one of these for the same choice that is nearest to it in tokens.
paraphrases:
  gamble:
    - it can pay more.
    - the prize is the larger sum.
    - the higher payout is worth trying for.
    - this one leaves open a way to a larger sum.
    - the top payout is large enough to make up for the odds.
    - a win would bring in more money than the other option ever could.
    - the larger of its two payouts lies well above what the other option is offering.
    - it holds out a chance of a larger sum, and that chance outweighs the prospect of getting less.
    - although it may end in the smaller payout, it may also end in the larger one, which seems worth trying for.
    - of the two options it is the only one that can lead to the larger sum, and the odds of that happening seem good enough.
    - the other option can never pay more than it says, whereas this one has a fair prospect of paying a good deal more than that, should things go well.
  sure:
    - it is guaranteed.
    - the amount is known beforehand.
    - the promised payout is worth holding on to.
    - this one leaves no doubt about the sum received.
    - the promised payout is large enough to make the odds needless.
    - a known amount brings more peace of mind than the other option ever could.
    - its single payout lies well above the worst that the other option might end up paying.
    - it holds out a sum that is known in advance, and that outweighs the prospect of getting more.
    - although it cannot end in the larger payout, it cannot end in the smaller one either, which seems worth holding on to.
    - of the two options it is the only one that rules out the smaller sum, and the amount that it promises seems good enough.
    - the other option may well pay less than one hopes, whereas this one is bound to pay exactly the amount that it says, however things turn out.
