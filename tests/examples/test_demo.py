import re

from examples import demo


def test_the_cache_and_the_stand_in_save_calls_and_the_budget_holds(monkeypatch, capsys):
    files = ["socket.py", "email/parser.py", "math.py", "re.py"]
    docs = [
        {"name": file, "text": f"All about {file}, part {n}"} for n in range(250) for file in files
    ]
    monkeypatch.setattr(demo, "docstrings", lambda: docs)
    demo.main()
    rows = re.findall(r"([\d,]+) +\$[\d.]+ +([\d.]+)%", capsys.readouterr().out)
    plain, exact, cached, stream, whole = ((int(n.replace(",", "")), float(e)) for n, e in rows)
    assert plain == exact == (1000, 0)
    assert cached == (0, 0)
    assert all(calls < 700 and wrong <= 5 for calls, wrong in (stream, whole))
