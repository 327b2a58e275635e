"""Labels that are older than the judges must not make an unread variant look better."""

import workbench as wb


def test_a_rewording_is_no_gain_over_outputs_that_people_failed(write_suite, service):
    cases = [{"id": c, "input": c, "old": "It leaks.", "new": "It leaks. Thanks!"} for c in "abc"]
    variants = {"v1": {"recorded": "old"}, "v2": {"recorded": "new"}}
    read = wb.run(write_suite(cases=cases, variants={"v1": variants["v1"]}))
    review = wb.Review(read, "a reader", queue="all")
    for item in review.queue["item"]:
        review.rate(item, verdict="fail")
    assert list(wb.run(".").cells.status) == ["fail"] * 3

    service.answer = lambda call: '{"reason": "It is polite.", "verdict": "pass"}'
    graders = [{"type": "judge", "criteria": "It is polite."}]
    suite = write_suite(cases=cases, variants=variants, graders=graders, judge=service.model())
    cells = wb.run(suite).cells
    assert list(cells.status) == ["pass"] * 6
    assert list(cells.human_status[:3]) == ["fail"] * 3
