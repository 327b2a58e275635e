version: 1
name: triage
description: Route support messages to a team. The messages are model-written and model-labelled.

model: local
params: {max_tokens: 10}
cases: cases.csv

variants:
  # A first try: the task, and one example for each team.
  v1:
    system: "Sort each support message into one category: billing, shipping, account or technical."
    messages:
      - {user: "Message: Can I pay yearly instead of monthly?", assistant: "Category: billing"}
      - {user: "Message: When will my order be sent?", assistant: "Category: shipping"}
      - {user: "Message: I want a different username.", assistant: "Category: account"}
      - {user: "Message: The menu flickers and then disappears.", assistant: "Category: technical"}
    user: "Message: {{ input }}"

  # Say what each category means.
  v2:
    system: |-
      Sort each support message into one category: billing, shipping, account or technical.
      billing is for charges, refunds and invoices.
      shipping is for parcels and delivery.
      account is for signing in, passwords and profiles.
      technical is for errors in the app or the site.
    messages:
      - {user: "Message: Can I pay yearly instead of monthly?", assistant: "Category: billing"}
      - {user: "Message: When will my order be sent?", assistant: "Category: shipping"}
      - {user: "Message: I want a different username.", assistant: "Category: account"}
      - {user: "Message: The menu flickers and then disappears.", assistant: "Category: technical"}
    user: "Message: {{ input }}"

  # Keep that, and add an example that is a complaint, as most real messages are.
  v3:
    system: |-
      Sort each support message into one category: billing, shipping, account or technical.
      billing is for charges, refunds and invoices.
      shipping is for parcels and delivery.
      account is for signing in, passwords and profiles.
      technical is for errors in the app or the site.
    messages:
      - {user: "Message: Can I pay yearly instead of monthly?", assistant: "Category: billing"}
      - {user: "Message: When will my order be sent?", assistant: "Category: shipping"}
      - {user: "Message: I want a different username.", assistant: "Category: account"}
      - {user: "Message: The menu flickers and then disappears.", assistant: "Category: technical"}
      - {user: "Message: My login no longer works.", assistant: "Category: account"}
    user: "Message: {{ input }}"

baseline: v1

graders:
  - {type: label, extract: 'Category: (\w+)'}
