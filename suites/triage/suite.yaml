version: 1
name: triage
description: Route support messages to a team. The messages are model-written and model-labelled.

model: local
params: {max_tokens: 8}
cases: cases.csv

variants:
  # A first try: the task, and one example for each team.
  v1:
    system: "Sort each support message into one category: billing, shipping, account or bug."
    messages:
      - {user: "Can I pay yearly instead of monthly?", assistant: billing}
      - {user: "When will my order be sent?", assistant: shipping}
      - {user: "I want a different username.", assistant: account}
      - {user: "The menu flickers and then disappears.", assistant: bug}

  # Say what each category means.
  v2:
    system: |-
      Sort each support message into one category: billing, shipping, account or bug.
      billing is for charges, refunds and invoices.
      shipping is for parcels and delivery.
      account is for signing in, passwords and profiles.
      bug is for errors in the app or the site.
    messages:
      - {user: "Can I pay yearly instead of monthly?", assistant: billing}
      - {user: "When will my order be sent?", assistant: shipping}
      - {user: "I want a different username.", assistant: account}
      - {user: "The menu flickers and then disappears.", assistant: bug}

  # Add examples that are complaints, as most real messages are.
  v3:
    system: |-
      Sort each support message into one category: billing, shipping, account or bug.
      Answer with the category only.
    messages:
      - {user: "Can I pay yearly instead of monthly?", assistant: billing}
      - {user: "When will my order be sent?", assistant: shipping}
      - {user: "I want a different username.", assistant: account}
      - {user: "The menu flickers and then disappears.", assistant: bug}
      - {user: "You took too much money from my card.", assistant: billing}
      - {user: "The driver never showed up with my package.", assistant: shipping}
      - {user: "My login no longer works.", assistant: account}

baseline: v1

graders:
  - {type: exact, ignore_case: true}
