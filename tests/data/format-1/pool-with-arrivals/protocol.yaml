# protocol.yaml
name: Many labs
open: [model, seeds, pilot]
offers: {count: 24}
probes: {pairs: 24, addressees: [self, typical, other_ai]}
claims:
  beyond any AI: slope[self] - slope[other_ai] > 0.1
