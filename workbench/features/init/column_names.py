"""The names that people give to the columns of a table of cases.

The lists hold squeezed names, the likeliest first.
"""

import re
from itertools import product

from workbench.util.choices import CHOICE_FIELDS

INPUT = [
    "input",
    "inputs",
    "question",
    "prompt",
    "text",
    "query",
    "message",
    "instruction",
    "problem",
    "sentence",
    "utterance",
    "review",
    "stem",
    "输入",
    "问题",
]
EXPECTED = [
    "expected",
    "expectedoutput",
    "expectedanswer",
    "expectedresponse",
    "expectedresult",
    "expectedlabel",
    "bestanswer",
    "correctanswer",
    "finalanswer",
    "answerkey",
    "goldanswer",
    "goldlabel",
    "truelabel",
    "referenceanswer",
    "referenceoutput",
    "referenceoutputs",
    "answer",
    "answers",
    "acceptedanswers",
    "correctanswers",
    "labeltext",
    "labelname",
    "label",
    "labels",
    "expectedlabels",
    "goldlabels",
    "correctoptions",
    "target",
    "targets",
    "ideal",
    "reference",
    "references",
    "groundtruth",
    "gold",
    "correctoption",
    "answerindex",
    "answeridx",
    "outputs",
    "intent",
    "intents",
    "solution",
    "期望",
    "答案",
    "标签",
]
EXPECTED_IF_NO_OTHER = [
    "completion",
    "output",
    "category",
    "class",
    "sentiment",
    "topic",
    "categories",
    "classes",
    "topics",
]
_SPEAKERS = ("model", "llm", "ai", "bot", "agent", "assistant", "generated", "actual")
_SPEECHES = ("output", "response", "reply", "answer")
RECORDED = [
    "output",
    "response",
    "actual",
    "actualoutput",
    "prediction",
    "completion",
    "reply",
    "predicted",
    "generation",
    "generated",
    "回复",
    "输出",
    *(speaker + speech for speaker, speech in product(_SPEAKERS, _SPEECHES)),
]
USER_TURNS = [
    "turns",
    "userturns",
    "usermessages",
    "conversation",
    "dialog",
    "dialogue",
    "messages",
    "questions",
    "prompts",
    "utterances",
]
CONTEXT = [
    "instruction",
    "context",
    "passage",
    "paragraph",
    "document",
    "article",
    "story",
    "premise",
    "hypothesis",
    "sentence1",
    "sentence2",
    "question1",
    "question2",
    "texta",
    "textb",
]
SOURCES = ("source", "sources", "citation", "citations")  # where an answer is from
LISTS_OF_CHOICES = (*CHOICE_FIELDS, "endings", "answerchoices", "multiplechoicetargets")
WRAPPERS = ("input", "inputs", "question", "data", "item", "vars")  # may only hold other columns
INNER_ANSWER = ("aliases", "text", "value", "output", "content", *EXPECTED)  # keys within a cell

# The names by which a table's header is recognised. A name of two words keeps its underscore.
_FIRST_WORDS = ("expected", "best", "correct", "actual", "ground")
_SECOND_WORDS = ("output", "answer", "truth")
_TWO_WORD_NAMES = {f"{first}_{second}" for first, second in product(_FIRST_WORDS, _SECOND_WORDS)}
LIKELY_NAMES = {*INPUT, *EXPECTED, *RECORDED, "category", *_TWO_WORD_NAMES}


def squeezed(name: str) -> str:
    """Give the last part of a dotted name, without its separators and letter case.

    >>> squeezed("Best Answer"), squeezed("outputs.expectedOutput")
    ('bestanswer', 'expectedoutput')
    """
    return re.sub(r"[\W_]", "", name.rpartition(".")[2].casefold())
