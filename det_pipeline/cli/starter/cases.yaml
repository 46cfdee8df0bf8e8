# A case needs only `id` and `prompt`. Replace these with 50 or more prompts from your own application.

- id: extract-invoice
  category: extraction
  critical: true
  prompt: |
    Reply with JSON only, with the keys "vendor" and "total":
    Invoice 1042 from Acme Ltd, total due 1200.50 EUR.
  schema:
    type: object
    required: [vendor, total]
    properties:
      vendor: {type: string}
      total: {type: number}

- id: classify-review
  category: classification
  prompt: 'Is this review positive or negative? Answer in one word. "The battery died after two days."'
  answer_pattern: (?i)positive|negative
  expected: negative

- id: explain-refund
  category: support
  kind: open
  prompt: A customer asks how to get a refund for a damaged parcel. Answer in two sentences.
  keywords: [refund]
  forbidden: [guarantee]
