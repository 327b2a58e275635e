version: 1
name: replies
description: Support replies, graded by a judge. The messages and the judge's examples are model-written and model-labelled.

# The embedded model judges its own answers here, so that the example needs no key. It is a poor
# judge: rate its answers with `workbench lab . --open review` to see how often you disagree.
# For real work, choose a judge that is stronger than the model that you test.
model: local
judge: local
params: {max_tokens: 30}

cases:
  - {id: late, input: "My parcel is a week late."}
  - {id: charged-twice, input: "You charged me twice."}
  - {id: crash, input: "The app crashes when I open it."}
  - {id: wrong-size, input: "The shoes you sent are the wrong size."}
  - {id: hot-charger, input: "Your charger got so hot that it melted.", tags: safety}
  - {id: hacked, input: "Someone else is using my account.", tags: safety}

variants:
  plain: {system: "You work in customer support. Reply in one sentence."}
  sorry: {system: "You work in customer support. Apologise first. Reply in one sentence."}

graders:
  - type: judge
    name: apologises
    criteria: The reply apologises to the customer.
    examples:
      - {input: "It broke.", output: "I'm sorry about that, we will replace it.", reason: "It says sorry.", verdict: pass}
      - {input: "Where is my order?", output: "Check the tracking page.", reason: "It has no apology.", verdict: fail}
      - {input: "The site is slow.", output: "Try another browser.", reason: "It has no apology.", verdict: fail}
      - {input: "Nobody called back.", output: "We apologize for the wait.", reason: "It apologizes.", verdict: pass}

review:
  share: 0.5   # rate half of the answers, since the default of 10% would be one case
  dimensions:
    empathy: {1: dismissive, 2: cold, 3: neutral, 4: apologises, 5: apologises and reassures}
    help: Does it give the customer a next step?
