# Reviews accepted with `det-pipeline approve`. Delete an entry to withdraw it.
- version: new
  definition: b66257e1299d0c07
  snapshot: 29e3488dd46dfaf7
  baseline_definition: 3b7d7dcef080a548
  by: ci
  reason: Totals may vary
  at: '2027-01-04T04:52:16+00:00'
