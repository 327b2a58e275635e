version: 1
name: traces
description: A bike shop's text messages, as a Langfuse export. The traces are model-written, and no customer sent them.

# `local` is a small model that needs no key. For real work, name the model that production uses.
model: local
params: {max_tokens: 60}

cases: traces.jsonl   # each trace is a case

variants:
  production: {recorded: output}                # the answers in the traces
  v1: {file: prompts/v1.txt, history: history}  # production's prompt, sent again

# There are no graders yet, because traces hold no expected answers.
# Read the answers with `workbench lab`, and then add a grader for what you find.
