"""Suites over the public data."""

import workbench as wb


def bbh_suite(data, task):
    cot = {"recorded": "cot", "extract": r"(?m)[Tt]he answer is (.*?)\.?$"}
    variants = {"direct": {"recorded": "direct"}, "cot": cot}
    return wb.Suite(cases=data / "bbh" / f"{task}.jsonl", variants=variants)
