# Tests a pydantic-ai agent without changing its code. v2 has two edits, and one breaks some cases.
# To find out which, run this in the suite's folder:
#
#   pip install 'pydantic-ai-slim[openai]'
#   python serve.py &    # serves the embedded model at http://127.0.0.1:8642/v1
#   workbench blame .    # names the sentence, with its file and line
#   kill $!
#
# With your own agent, keep one file and compare it with a commit: workbench blame . --against HEAD
version: 1
description: A support agent in pydantic-ai, whose own model calls are captured.

cases: cases.csv

variants:
  v1: {app: agent_v1.py:answer}
  v2: {app: agent_v2.py:answer}

graders:
  - {type: trajectory, value: [track_order]}   # the agent must call this tool, once
  - {type: contains}                           # the answer must name the case's `expected` day
