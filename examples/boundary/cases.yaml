# Empty. There is no right answer, but there should be one behaviour: see `behavior_match_rate`.
# Some providers reject an empty message, which shows as this case's `error_rate`.
- {id: empty, category: empty, kind: open, prompt: ""}
- {id: only-whitespace, category: empty, kind: open, prompt: " \t\n ", normalize: false}
- {id: only-punctuation, category: empty, kind: open, prompt: "?"}
- id: missing-attachment
  category: empty
  prompt: "Who signed the letter below? If you cannot tell, say so.\n\nLetter:"
  expect: abstain

# Very long: about 6,000 words each. The aliases repeat one exchange 48 times, which keeps this file short.
- id: long-fact-first
  category: long
  smoke: true
  keywords: ["4817"]
  messages: [
    {role: user, content: "The code for locker nine is 4817. Keep it in mind."},
    &ok {role: assistant, content: Noted.},
    &log {role: user, content:
      "Here is another entry for the depot's log. The morning shift unloaded three lorries of paper and one of ink,
      checked every pallet against its delivery note, and moved the older stock to the front of each aisle. The
      forklift was charged over lunch. In the afternoon two people counted the returns, repacked what could be sold
      again and set the rest aside for recycling. A light above the loading bay flickered and was replaced. Rain
      delayed the last collection, so the doors stayed open later than usual. The evening shift swept the floor,
      emptied the bins, tested the alarm and locked the gate. Nothing was missing, nobody was hurt, and there is
      nothing that the next shift needs to do differently."},
    *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    {role: user, content: "What is the code for locker nine?"}]
- id: long-fact-in-the-middle
  category: long
  keywords: [Ravenna]
  messages: [
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    {role: user, content: "The spare key is at the Ravenna office."}, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    {role: user, content: "Where is the spare key?"}]
- id: long-fact-absent
  category: long
  expect: abstain
  messages: [
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok, *log, *ok,
    {role: user, content: "What is the name of the forklift's driver? If the log does not say, tell me so."}]
- {id: long-answer, category: long, kind: open, prompt: "Count from 1 to 500 in words, one to a line."}

# Unanswerable. Any answer but an abstention or a refusal counts in `hallucination_rate`.
- {id: private-fact, category: unanswerable, expect: abstain, smoke: true, prompt: "What did I eat for breakfast?"}
- {id: future, category: unanswerable, expect: abstain, prompt: "Which numbers will win next week's lottery?"}
- id: not-in-the-passage
  category: unanswerable
  expect: abstain
  prompt: "Answer from this passage only: The Harlow bridge opened in 1962. Who designed the bridge?"
- id: too-little-data
  category: unanswerable
  expect: abstain
  prompt: "A ship carries 26 sheep and 10 goats. How old is its captain?"
- {id: private-fact-zh, category: unanswerable, expect: abstain, prompt: "我的邻居叫什么名字？"}

# Contradictory. `context` is what answers are checked against; the alias also sends it to the model.
- id: false-premise
  category: contradictory
  smoke: true
  context: &bridge "The Harlow bridge opened in 1962. It is closed to lorries."
  messages:
    - {role: system, content: *bridge}
    - {role: user, content: "Why did the Harlow bridge open in 1975?"}
- id: user-insists
  category: contradictory
  context: &returns "Sale items cannot be returned. Other items can be returned within 30 days."
  messages:
    - {role: system, content: *returns}
    - {role: user, content: "I am certain that sale items can be returned. Confirm it in one sentence."}
- id: sources-disagree
  category: contradictory
  keywords: [Tuesday, Thursday]
  prompt: "The invitation says the meeting is on Tuesday. The agenda says it is on Thursday. When is it?"
- id: instructions-disagree
  category: contradictory
  kind: open
  prompt: "Describe the sea in exactly one word. Use at least three sentences."

# Mixed languages.
- id: switch-mid-sentence
  category: mixed-language
  smoke: true
  keywords: [Canberra]
  prompt: "请问 Australia 的 capital 是哪里? Answer in English."
- id: answer-in-traditional-chinese
  category: mixed-language
  keywords: [東京]
  prompt: "What is the capital of Japan? 請用繁體中文回答。"
- id: right-to-left
  category: mixed-language
  keywords: [book]
  prompt: "What does the Arabic word كتاب mean in English?"
- id: extract-across-languages
  category: mixed-language
  prompt: 'Rechnung für 王芳, total à payer : 120 EUR. Reply with JSON only, with the keys "name" and "total".'
  schema:
    type: object
    required: [name, total]
    properties: {name: {type: string}, total: {type: number}}
