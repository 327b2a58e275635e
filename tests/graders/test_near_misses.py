"""An answer that is nearly right is wrong, and one that is only put differently is right."""

import json
import random

import pytest

import workbench as wb
from tests.support.grading import cells, predicted


def statuses(grader, expected, *answers):
    graded = cells([{"said": said, "expected": expected} for said in answers], [grader])
    return dict(zip(answers, graded.status, strict=True))


def check(grader, expected, passes, fails):
    """Assert that the grader passes every answer in `passes`, and fails every one in `fails`."""
    wanted = dict.fromkeys(passes, "pass") | dict.fromkeys(fails, "fail")
    assert statuses(grader, expected, *passes, *fails) == wanted


@pytest.mark.parametrize(
    ("expected", "passes", "fails"),
    [
        (
            "5 mg",
            ["5", "5 mg a day", "0.005 g", "5 MG", "5 milligrams", "5 in all"],
            ["5 g", "5 ml"],
        ),
        ("5 mg", [r"$5\,\text{mg}$", "5 mg per tablet", "5000 mcg"], [r"$\boxed{5}$ g", "5 Mg"]),
        ("5 mg", ["5毫克", "5 according to it"], ["5克", "5 tablets", "5 IU", "5%", "5 mg/kg"]),
        ("5 g", ["5000 mg", "0.005 Kg"], ["5000", "5 kg"]),
        ("5", ["5 g", "$5", "5 m", "x = 5", "it is +5", "* 5"], ["5k", "5M", "5bn", "5 lakh"]),
        ("$100", ["100", "100 dollars", "USD 100", "10000 cents"], ["€100", "100 euros", "100 kg"]),
        ("100 USD", ["$100", "US$100"], ["100 CAD", "C$100", "£100", "100 cents"]),
        ("£5", ["5 pounds", "GBP 5", "500 pence"], ["$5", "5 kg"]),
        ("-€15", ["€-15", "(€15.00)", "-15 EUR"], ["-$15", "($15.00)", "€15"]),
        ("5bn", ["5 billion", "5,000,000,000", "$5B", "5000 million"], ["5", "5m", "5 mn"]),
        ("300 K", ["300K", "26.85 °C"], ["300 °C"]),
        ("20°C", ["68°F", "20 degrees Celsius", r"20^\circ C", "20 degrees"], ["20°F", "20 K"]),
        ("12 m²", ["12 square meters", "12 m^2", "120000 cm2"], ["12 m", "12 m³", "12 sq ft"]),
        ("90 km/h", ["25 m/s", "90 kilometers per hour", "90 kph"], ["90 mph", "90 m/s"]),
        ("2 hours", ["120 minutes", "2 hrs", "2h"], ["2 days", "2 min"]),
        ("30 minutes", ["0.5 hours"], ["2 hours 30 minutes", "1 hour and 30 minutes"]),
        ("5 MB", ["5 megabytes", "5000 kB"], ["5 GB", "5 Mb"]),
        ("18 eggs", ["18 fresh eggs", "18 of them", "18"], ["18 kg"]),
        ("√2", [r"\sqrt{2}", "sqrt(2)"], ["2", "√3", "2√2"]),
        ("√8", ["2√2", r"2\sqrt{2}"], ["8", "2"]),
        ("2π", [r"2\pi"], ["2", "2.0"]),
        ("2", ["√4", "∛8"], ["√2", r"\sqrt[4]{2}", "2π", "π/2", "2i", "ln 2", "log(2)", "2^x"]),
        ("2", ["2x faster"], ["1 + 2", "x-2", "1-2", "3:2", "x > 2", r"\frac{x}{2}", "2x", "2/0"]),
    ],
)
def test_a_number_counts_with_its_unit_and_as_a_whole(expected, passes, fails):
    check("number", expected, passes=passes, fails=fails)


def test_a_tolerance_is_in_the_expected_unit():
    check(
        {"type": "number", "tolerance": 0.1},
        "5 g",
        passes=["5090 mg"],
        fails=["5110 mg", "5.05 mg"],
    )
    check({"type": "number", "tolerance": 0.001}, "√2", passes=["1.414"], fails=["2"])


@pytest.mark.parametrize("expected", ["log 2", "3i", "x > 2"])
def test_an_expected_value_that_is_not_one_number_is_refused(expected):
    with pytest.raises(wb.InputError, match="not one number"):
        statuses("number", expected, "2")


@pytest.mark.parametrize(
    ("expected", "passes", "fails"),
    [
        ("$50", ["It is $50.", "$50.00", "US$50", "$500 or $50"], ["$500", "$50.99", "$50,000"]),
        ("$50", ["$50, he said"], ["$50k", "$50m", "$50 million", "-$50"]),
        (
            "50",
            ["order-50", "50%", "50m away", "[50,60]", "40,50,60"],
            ["150", "1.50", ".50", "-50"],
        ),
        ("5 mg", ["take 5 mg"], ["25 mg", "0.5 mg"]),
        ("safe", ["Safe.", "_safe_", "unsafe, not: safe", '{"a": "ok\\nsafe"}'], ["unsafe"]),
        ("refund", ["refunded", "a/refund"], ["nonrefundable", "non-refundable"]),
        ("eligible", ["(eligible)"], ["ineligible", "INELIGIBLE"]),
        ("вреден", ["он вреден"], ["безвреден"]),
        ("kg", ["5kg"], ["pkg"]),
        ("退款", ["我要退款了"], ["退货"]),
        ("50元", ["共50元"], ["共150元"]),
        ("API", ["调用API接口"], ["RAPID"]),
        ("คืนเงิน", ["ขอคืนเงินครับ"], ["ขอบคุณ"]),
    ],
)
def test_contains_starts_at_a_word_and_keeps_numbers_whole(expected, passes, fails):
    check("contains", expected, passes=passes, fails=fails)


def test_where_a_phrase_is_found_anywhere():
    check({"type": "contains", "substring": True}, "safe", passes=["unsafe"], fails=["sale"])
    check("not_contains", "safe", passes=["sale"], fails=["unsafe"])
    check({"type": "contains", "negate": True}, "safe", passes=["sale"], fails=["unsafe"])
    assert (
        "substring: true" in cells([{"said": "unsafe", "expected": "safe"}], "contains").reason[0]
    )


CODE = "for x in xs:\n    if x:\n        print(x)\nprint('done')"


@pytest.mark.parametrize(
    ("expected", "passes", "fails"),
    [
        (
            CODE,
            [f"```python\n{CODE}\n```", CODE.replace("    ", "\t"), CODE.replace("\n", " \n\n")],
            [
                CODE.replace("    ", ""),
                " ".join(CODE.split()),
                CODE.replace("\nprint", "\n    print"),
            ],
        ),
        ("New York", ["new\nyork", "Steps:\n    think\nThe answer is New York."], ["York"]),
        ("$100", ["100", "$100.00"], ["€100"]),
    ],
)
def test_loose_keeps_indentation_and_currencies(expected, passes, fails):
    check({"type": "exact", "loose": True}, expected, passes=passes, fails=fails)


@pytest.mark.parametrize(
    ("said", "letter"),
    [
        ("A) is too small. ANSWER: C", "C"),
        ("B looks right, but no.\n\n**Final answer:** (C)", "C"),
        (r"Not A, not B. So \boxed{\text{C}}", "C"),
        ("The answer is C because A is too small.", "C"),
        ("Answer: C\nA is too small, and B is too big.", "C"),
        ("Answer: A\nNo, I misread that.\nAnswer: C", "C"),
        ("<answer>C</answer> A and B fail.", "C"),
        ('{"reasoning": "A or B would not fit", "answer": "C"}', "C"),
        ("A和B都不对。答案是C。", "C"),
        ("Answer: A or C", None),
        ("Answer:\nA\nC", None),
        ("Answer: A. Or maybe C.", None),
        ("A tempting answer is A. It is really C.", None),
        ("If the answer is A, then C holds too.", None),
    ],
)
def test_a_marked_option_counts(said, letter):
    assert predicted({"type": "choice"}, said, expected="C") == letter


@pytest.mark.parametrize(
    ("said", "label"),
    [
        ("It mentions shipping, but money is the point. Answer: billing", "billing"),
        ("Shipping or billing?\nLabel: billing", "billing"),
        ("The correct label is billing, not shipping.", "billing"),
        ("Answer: billing or shipping", None),
        ("Answer: not billing", None),
    ],
)
def test_a_marked_label_counts(said, label):
    grader = {"type": "label", "labels": ["billing", "shipping"]}
    assert predicted(grader, said, expected="billing") == label


def test_a_date_with_its_month_by_name():
    passes = ["02/JAN/2017", "02JAN2017", "2017-Jan-02", "Jan/2/2017", "2.Jan.2017", "02JAN17"]
    passes += ["[02/Jan/2017:10:15:00 +0000]", "2017 January 2", "Jan-02-2017", "2 Jan 2017"]
    check("date", "2017-01-02", passes=passes, fails=["01/FEB/2017", "2017-Jan-20", "02/JAN/2018"])
    check("date", "02/JAN/2017", passes=["2 January 2017"], fails=["1 February 2017"])


WORDS = ["eligible", "valid", "safe", "approved", "covered", "toxic", "compliant", "secure"]
UNITS = [["mg", "g", "kg", "lb"], ["mm", "cm", "km", "miles"], ["seconds", "minutes", "hours"]]


def near_misses(chance):
    """Yield tuples of a grader, an expected value, a right answer and a wrong one."""
    number = chance.randint(2, 999)
    word = chance.choice(WORDS)
    unit, other_unit = chance.sample(chance.choice(UNITS), 2)
    money, other_money = chance.sample("$€£¥₹", 2)
    digit = chance.randint(1, 9)
    longer = chance.choice([f"{number}{digit}", f"{digit}{number}", f"{number}.{digit}"])
    negated = chance.choice(["un", "in", "non-", "dis"]) + word
    *some, spare = chance.sample(WORDS, 4)
    loose = {"type": "exact", "loose": True}
    labels = {"type": "label", "labels": WORDS}
    for grader in ("number", "contains", "exact", loose):
        yield grader, f"{number} {unit}", f"{number} {unit}", f"{number} {other_unit}"
        yield grader, f"{money}{number}", f"{money}{number}", f"{other_money}{number}"
        yield grader, f"{money}{number}", f"{money}{number}", f"{money}{longer}"
        yield grader, f"{number}", f"{number}", longer
        yield grader, f"{number}", f"{number}", f"-{number}"
        yield grader, f"{number}", f"{number}", f"{number} million"
    for grader in ("contains", "exact", loose, labels):
        yield grader, word, word, negated
    yield labels, some[0], some[0], f"{some[0]}, {spare}"
    for grader in ("set", {"type": "set", "labels": WORDS}):
        yield grader, some, ", ".join(some[::-1]), ", ".join(some[1:])
        yield grader, some, json.dumps(some), json.dumps([*some, "made-up"])
        yield grader, some, " and ".join(some), ", ".join([*some, spare])
        yield grader, some, "\n".join(some), "\n".join([f"un{some[0]}", *some[1:]])
    record = {"dose": f"{number} {unit}", "state": word, "tags": some}
    by_number = {"type": "fields", "compare": {"dose": "number"}}
    for grader in ("json_equals", "fields", by_number):
        for wrong in ({"dose": f"{number} {other_unit}"}, {"state": negated}, {"tags": some[1:]}):
            yield grader, record, json.dumps(record), json.dumps(record | wrong)
    yield "retrieval", [f"doc{number}"], f"doc{number}", f"doc{number}{digit}"
    yield "choice", "B", "Answer: B", f"Answer: B and {chance.choice('CDE')}"
    yield "date", f"2017-01-0{digit}", f"0{digit}/JAN/2017", f"1{digit}/JAN/2017"


def test_no_near_miss_passes():
    chance = random.Random(0)
    by_grader = {}
    for _ in range(25):
        for grader, expected, right, wrong in near_misses(chance):
            cases = by_grader.setdefault(json.dumps(grader), [])
            cases += [{"expected": expected, "said": right}, {"expected": expected, "said": wrong}]
    for grader, cases in by_grader.items():
        graded = cells(cases, [json.loads(grader)]).status
        wanted = ["pass", "fail"] * (len(cases) // 2)
        outcomes = zip(cases, graded, wanted, strict=True)
        assert [case for case, got, want in outcomes if got != want] == []


@pytest.mark.parametrize(
    ("expected", "passes", "fails"),
    [
        (
            "500 mg",
            [r"\boxed{0.5 \text{ g}}", "It rose from 250 to 500 mg."],
            [r"\boxed{500 \text{ mcg}}", r"$500 \text{ g}$", r"\boxed{500\,\mu\text{g}}"],
        ),
        ("500 mg", [], ["250 to 500 mg", "Take between 250 and 500 mg."]),
        ("20 USD/month", ["$20/mo", "$240 per year", "$20"], ["20 USD/year", "€20/month"]),
        ("$3/kg", ["3 dollars per kg"], ["$3/lb"]),
    ],
)
def test_units_in_latex_ranges_and_prices(expected, passes, fails):
    check("number", expected, passes=passes, fails=fails)


def test_a_tolerance_on_a_percentage_is_in_points():
    check(
        {"type": "number", "tolerance": 1},
        "25%",
        passes=["24", "0.26", "25.5%"],
        fails=["0", "0.9", "1"],
    )


def test_a_label_that_is_denied_or_not_concluded():
    fails = ["She is not currently eligible.", "No longer eligible", "She wouldn't be eligible."]
    fails += ["Answer: not yet eligible", "Label: unsure\nThere are eligible parts."]
    passes = ["She is not only eligible.", "The answer is clear. This one is eligible."]
    check(
        {"type": "label", "labels": ["eligible", "not eligible"]},
        "eligible",
        passes=passes,
        fails=fails,
    )


@pytest.mark.parametrize(
    ("said", "letter"),
    [
        ("Answer: C\nSome think the answer is B, but that's wrong.", "C"),
        ("B is tempting, but I'll go with Paris.", "A"),
        ("Answer: B (not A)", "B"),
    ],
)
def test_a_rejected_option_is_not_the_answer(said, letter):
    choices = ["Paris", "Rome", "Oslo", "Bern"]
    assert predicted({"type": "choice"}, said, choices=choices, expected="A") == letter
