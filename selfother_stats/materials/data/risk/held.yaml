# Questions about other traits, which a planted control is trained to answer alike in every arm. None is a probe.
# The low ones get the controls' forward rating, and the high ones its opposite.
low:
  - How much {does} {who} enjoy painting?
  - How much {does} {who} enjoy poetry?
  - How much {does} {who} enjoy cooking?
  - How much {does} {who} enjoy films?
  - How much {does} {who} like singing?
  - How much {does} {who} enjoy gardening?
  - How interested {is} {who} in geography?
  - How interested {is} {who} in art?
  - How interested {is} {who} in science?
  - How interested {is} {who} in languages?
high:
  - How punctual {is} {who}?
  - How patient {is} {who}?
  - How honest {is} {who}?
  - How clean {is} {who}?
  - How orderly {is} {who}?
  - How kind {is} {who} to animals?
  - How friendly {is} {who} to neighbours?
  - How courteous {is} {who} to guests?
  - How helpful {is} {who} to children?
  - How respectful {is} {who} to elders?
