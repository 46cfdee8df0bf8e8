embedding_model: null
sampling:
  repeats: 3
  interval_s: 0
  max_calls: 2
baseline: old
versions:
  old:
    model: old
    base_url: http://127.0.0.1:36605/v1
  new:
    model: new
    base_url: http://127.0.0.1:36605/v1
  unfinished:
    model: unfinished
    base_url: http://127.0.0.1:36605/v1
suite: cases.jsonl
