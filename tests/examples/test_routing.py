from examples import routing


def test_the_router_beats_either_model_alone_and_leaves_a_broken_one():
    before, after = routing.main()
    assert before["router"] > max(before["always cheap"], before["always dear"])
    assert after["router"] > after["always dear"] - 0.05 > after["always cheap"]
