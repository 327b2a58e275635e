version: 1
description: A support agent with tools. A case passes if it calls the right one, and the shop ends up right.

# The embedded model picks a tool by its description alone. Name your own model for real work.
model: local
params: {max_tokens: 40}
cases: cases.csv

variants:
  v1:
    system: &system You are a shop's support agent. Answer in one sentence.
    environment: shop.py:open_shop
    tools:
      - &track
        name: track_order
        description: Find out where an order is, and when it will arrive.
        parameters: &by_order
          type: object
          properties: {order: {type: string, description: the order number}}
          required: [order]
        run: shop.py:track_order
      - name: cancel_order
        description: Cancel an order that the customer does not want.
        parameters: *by_order
        run: shop.py:cancel_order
      - &hours
        name: opening_hours
        description: Say what time the shop opens and closes.
        returns: Monday to Saturday, 9:00 to 18:00

  v2:   # one description was rewritten
    system: *system
    environment: shop.py:open_shop
    tools:
      - *track
      - name: cancel_order
        description: Use when an order is late or lost.
        parameters: *by_order
        run: shop.py:cancel_order
      - *hours

graders:
  - {type: trajectory}             # the tool calls must be those in the case's `expected`
  - shop.py:only_the_right_order   # checks the shop's orders after the conversation
