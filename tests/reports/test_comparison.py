"""What a replay says under a budget."""

from askless.offline.replay import compare
from askless.offline.replay_inputs import trace_to_replay


def test_mistakes_stand_beside_every_saving(tmp_path):
    (tmp_path / "rule.txt").write_text("a and b")
    (tmp_path / "costs.csv").write_text("check,cost\na,1\nb,50\n")
    (tmp_path / "outcomes.csv").write_text("a,b\n" + "0,1\n1,1\n" * 25 + "1,0\n")
    trace, _ = trace_to_replay(str(tmp_path), None, None, ())
    result = compare(trace, ["written"], 2000, max_error=0.1, seed=0)
    best, wrong = result.best, f"{result.best.mistakes / 2000:.2%}"
    assert best.mistakes

    first = next(result.blocks())
    assert f"{best.saving:.2f}×" in first and wrong in first
    assert "Saving, Wrong answers" in ", ".join(result.headlines())
    legend = next(result.pictures()).axes[0].get_legend()
    assert [each.get_text() for each in legend.get_texts()] == [
        "asking in the order written, none wrong",
        f"the same order with shortcuts, {wrong} wrong",
    ]
