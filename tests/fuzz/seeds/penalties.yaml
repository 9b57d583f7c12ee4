tau: 0.25
constant:
  unassigned: [40, 32, 24, 16]
  parameter: [30, 24.5, 18, 12]
