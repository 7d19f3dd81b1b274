import re

from examples import demo


def test_it_forecasts_labels_runs_again_for_nothing_and_keeps_a_model(monkeypatch, capsys):
    words = {"socket.py": "socket", "turtle.py": "canvas", "fractions.py": "decimal", "re.py": "x"}
    docs = [
        {"name": file, "text": f"All about the {word}, part {n}"}
        for n in range(400)
        for file, word in words.items()
    ]
    monkeypatch.setattr(demo, "docstrings", lambda: docs)
    demo.main()
    shown = capsys.readouterr().out
    assert "Expect about" in shown
    assert int(re.search(r"Spent \S+ on (\d+) calls", shown)[1]) < 800
    assert "Spent nothing. The labels are the same." in shown
    assert re.findall(r"^ +(\w+): [A-Z]", shown, re.M) == ["network", "graphics", "numbers"]
    assert float(re.search(r"([\d.]+)% were wrong", shown)[1]) <= 5
