"""A small retrieval app: it finds documents by the words that they share with the question."""

import re
from pathlib import Path

DOCS = {f.stem: f.read_text("utf-8").strip() for f in sorted(Path(__file__).parent.glob("docs/*"))}


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


def answer(input, k, ask):
    """`input` is the case's, `k` comes from the variant's config, and `ask` calls its model."""
    ranked = sorted(DOCS, key=lambda name: -len(words(DOCS[name]) & words(input)))[:k]
    context = "\n".join(DOCS[name] for name in ranked)
    reply = ask(f"{context}\n\nAnswer from the text above, in one sentence. {input}")
    return {"output": reply.text, "sources": ranked, "context": context}
