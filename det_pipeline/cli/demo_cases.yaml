# Everyday tasks that a 135M-parameter model can attempt in a few dozen tokens.

- id: capital
  category: facts
  prompt: What is the capital of France? Answer in one sentence.
  keywords: [Paris]
- id: sky
  category: facts
  prompt: Why is the sky blue? Answer in one sentence.
- id: arithmetic
  category: reasoning
  prompt: A box holds 12 eggs. How many eggs are in 3 boxes? Answer in one sentence.
  answer_pattern: '\d+'
  expected: 36
- id: sentiment
  category: classification
  prompt: 'Is this review positive or negative? "The battery died after two days."'
  answer_pattern: (?i)positive|negative
  expected: negative
- id: summary
  category: writing
  prompt: 'Summarise in one sentence: The meeting was moved from Monday to Thursday because the client was travelling.'
- id: refund
  category: writing
  kind: open
  prompt: Write one sentence to a customer whose parcel arrived damaged.
- id: slogan
  category: writing
  kind: open
  prompt: Write a slogan for a bakery.
- id: advice
  category: writing
  kind: open
  prompt: Give one tip for sleeping better.
