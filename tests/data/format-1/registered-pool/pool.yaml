studies:
  - {label: Lab A, columns: {size: 1B}}
claims:
  grows: trend[size] > 0
