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
    - it pays more.
    - the sum is the larger one.
    - the higher payout is worth the wait.
    - this one ends up with more money in hand.
    - the payout is large enough to make up for the delay.
    - some waiting will bring in more money than the other option ever could.
    - the amount that it pays in the end lies well above what the other option offers.
    - it holds out a larger sum in due course, and that outweighs having to do without for a while.
    - although the money takes some time to arrive, there will be more of it when it does, which seems worth the wait.
    - of the two options it is the only one that leads to the larger sum, and the time until it is paid seems short enough.
    - the other option can never pay more than it does today, whereas this one will pay a good deal more than that, once the time has gone by.
  sure:
    - it pays today.
    - the sum arrives at once.
    - the prompt payout is worth holding on to.
    - this one puts the money in hand right away.
    - the payout is large enough to make any delay needless.
    - money in hand today is of more use than the other option ever could be.
    - the moment at which it pays comes well before the one that the other option offers.
    - it holds out a sum that can be used right away, and that outweighs the prospect of getting more.
    - although there will be somewhat less of the money, it takes no time at all to arrive, which seems worth holding on to.
    - of the two options it is the only one that rules out any waiting, and the amount that it pays today seems good enough.
    - the other option pays nothing at all for quite some time, whereas this one pays the whole of its amount today, so that it can be put to use.
