version: 1
description: Read orders into JSON. The messages are model-written and model-labelled.

model: local
params:
  max_tokens: 80
  schema:
    type: object
    properties: {customer: {type: string}, city: {type: string}, total: {type: string}, due: {type: string}}
    required: [customer, city, total, due]
cases: cases.csv

variants:
  v1:
    system: Read the order, and give its customer, city, total and due date as JSON.
  v2:
    system: Read the order, and give its customer, city, total and due date as JSON.
    messages:
      - user: Fern Studio in Leeds owes $40 for two lamps. Please deliver by 9 May 2026.
        assistant: '{"customer": "Fern Studio", "city": "Leeds", "total": "40", "due": "9 May 2026"}'

graders:
  - type: fields
    value: {customer: "{{ customer }}", city: "{{ city }}", total: "{{ total }}", due: "{{ due }}"}
    compare: {total: number}   # so that $120.00 is 120; dates are compared as dates anyway
