import askless


def test_items_given_up_at_the_cap_are_no_saving():
    dear = askless.check(lambda item: True, name="dear", cost=1)
    rule = askless.Rule(dear, strategy="written", max_spend=10)
    assert list(rule.map(range(100))).count(None) == 90
    assert rule.report().estimated_saving == 1
