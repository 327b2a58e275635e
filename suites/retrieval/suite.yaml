version: 1
description: A retrieval app over a shoe shop's help pages. Is one document as good as three?

model: local   # the app calls this model through its parameter `ask`
params: {max_tokens: 40}
cases: cases.csv

variants:
  k3: {app: rag.py:answer, config: {k: 3}, watch: [rag.py, docs/]}
  k1: {app: rag.py:answer, config: {k: 1}, watch: [rag.py, docs/]}

graders:
  - {type: retrieval, of: sources, value: "{{ document }}"}
  - {type: regex, name: right figure, value: '\b{{ expected }}\b'}
