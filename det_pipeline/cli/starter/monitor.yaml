suite: cases.yaml
baseline: prod

versions:
  prod:
    provider: openai                      # or any server that speaks its protocol; see docs/providers.md for others
    base_url: http://127.0.0.1:8000/v1
    model: my-model
    # api_key_env: MY_API_KEY             # the name of the variable that holds the key, never the key
    # system: You are a helpful assistant.
    # params: {max_tokens: 512}           # temperature is 0 unless you set it

  # Add a second version to compare it with the baseline: det-pipeline gate next --run
  # next:
  #   provider: anthropic
  #   model: other-model

sampling:
  repeats: 10
  concurrency: 4
  interval_s: 1.0                         # the pause between two calls of one lane
