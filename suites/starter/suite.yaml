version: 1

# `local` is a small model that needs no key. For real work, name your own, such as
# anthropic:claude-sonnet-4-6 or openai:gpt-5.6-sol, and set its key in the environment.
model: local
params: {max_tokens: 20}

cases: cases.csv     # or a list, or a JSONL or JSON file
variants: prompts    # a folder of versions: add v3.txt and run again
baseline: v1

graders:
  - {type: contains}   # the answer contains the case's `expected`
