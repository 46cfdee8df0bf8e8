# Reviews accepted with `det-pipeline approve`. Delete an entry to withdraw it.
- version: new
  definition: 72912c49aca9d0b2
  snapshot: 29e3488dd46dfaf7
  baseline_definition: f750927f565561a8
  by: ci
  reason: Totals may vary
  at: '2027-01-04T05:23:51+00:00'
