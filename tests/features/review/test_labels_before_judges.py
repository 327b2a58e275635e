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


def test_a_lead_does_not_rest_on_answers_that_were_read_on_one_side_only(write_suite):
    texts = {"old": "It leaks.", "new": "It leaks. Thanks!"}
    cases = [{"id": c, "input": c, **texts} for c in "abcdefgh"]
    variants = {"v1": {"recorded": "old"}, "v2": {"recorded": "new"}}
    suite = write_suite(cases=cases, variants=variants, graders=[{"type": "regex", "value": "It"}])

    def rate_all(variant, verdict):
        review = wb.Review(wb.run(suite, variants=[variant]), "a reader", queue="all")
        for item in review.queue["item"]:
            review.rate(item, verdict=verdict)

    rate_all("v1", "fail")
    run = wb.run(suite)
    assert (run.winner, run.lead.significant, run.lead.p_value) == ("v2", False, 1)
    assert "8 of the fixes may not be real" in repr(run)
    rate_all("v2", "pass")
    run = wb.run(suite)
    assert run.lead.significant
    assert "may not be real" not in repr(run)
