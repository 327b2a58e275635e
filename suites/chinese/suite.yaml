version: 1
name: 客服回复
description: 用关键词检查客服回复。用例由模型编写并标注 (model-written and model-labelled)。

# 内置模型只懂英文，这里用它只是为了不需要密钥。实际使用时请换成懂中文的模型。
# The embedded model knows only English, so expect failures until you name another.
model: local
params: {max_tokens: 40}

cases: cases.csv
variants: prompts/客服
