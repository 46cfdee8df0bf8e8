# Inputs at the edges, where a new model version most often behaves differently. Point it at your model and run:
#   det-pipeline run --config examples/boundary/monitor.yaml
suite: cases.yaml
baseline: prod

versions:
  prod:
    provider: openai
    base_url: http://127.0.0.1:8000/v1
    model: my-model
    params: {max_tokens: 256}
