from examples import routing


def test_the_router_beats_either_model_alone():
    gains = routing.main()
    assert gains["router"] > max(gains["always cheap"], gains["always dear"])
