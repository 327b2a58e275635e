"""Problems as they are worded under the field that has them."""

import re

from workbench.live.widget import as_sentence

_PLACE = re.compile(r"^(?:[^:]+, )?line \d+(?:, [\w.]+)?: ")
_MISFIT = re.compile(r"^(?P<grader>.+?) on case (?P<case>'.*?'|\".*?\"|that is new)(?: \(.*?\))?: ")
_MISSING_KEY = re.compile(r"the key '\w+' is missing\. Add it\.")


def in_field(message: str) -> str:
    """Word a message for a form, where a file's line and its keys mean nothing.

    >>> in_field("the key 'max' is missing. Add it.")
    'Fill this in.'
    >>> in_field("line 1, base_url: this is not an address.")
    'This is not an address.'
    """
    text = _MISFIT.sub(r"on the case \g<case>: ", _PLACE.sub("", message))
    return as_sentence(_MISSING_KEY.sub("fill this in.", text).replace("`", ""))


def in_case_field(message: str) -> str:
    """Word a message for a case's own field, where the case need not be named.

    >>> in_case_field("suite.yaml, line 4: label on case 'Hi' (a.csv, line 5): 'x' is no `label`.")
    "For the grader label, 'x' is no label."
    """
    return in_field(_MISFIT.sub(r"for the grader \g<grader>, ", _PLACE.sub("", message)))
