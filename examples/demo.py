"""Filter thousands of texts with an expensive judge, and pay for only a part of them."""

import tempfile
from pathlib import Path

from docstrings import docstrings

import askless

PRICE = 0.001
NETWORKING = (
    "asyncio/", "email/", "http/", "urllib/", "wsgiref/", "xmlrpc/", "ftplib", "imaplib",
    "ipaddress", "mailbox", "nntplib", "poplib", "smtp", "socket", "ssl", "telnetlib",
)  # fmt: skip
INTRODUCTION = """\
The job: find the docstrings of Python's standard library that belong to networking code.

Real:      the {count:,} docstrings, the right answers, and all that askless does.
Simulated: the judge. It stands for an LLM at ${price} a call, but just looks up the docstring's
           file. askless sees only the text, and the answers that it pays for.
"""


@askless.check
def long_enough(doc):
    return len(doc["text"].split()) >= 4


@askless.check(cost=PRICE)
def about_networking(doc):
    return doc["name"].startswith(NETWORKING)


def show(label, calls, answers, exact):
    wrong = sum(answer != right for answer, right in zip(answers, exact, strict=True)) / len(exact)
    found = sum(answer and right for answer, right in zip(answers, exact, strict=True)) / sum(exact)
    print(f"{label:<44}{calls:>7,}{f'${calls * PRICE:.2f}':>8}{wrong:>8.1%}{found:>8.1%}")


def main():
    docs = docstrings()
    print(INTRODUCTION.format(count=len(docs), price=PRICE))
    print(f"{'':<44}{'Calls':>7}{'Bill':>8}{'Wrong':>8}{'Found':>8}")
    exact = [long_enough(doc) and about_networking(doc) for doc in docs]
    show("Plain Python, cheap check first", sum(map(long_enough, docs)), exact, exact)

    def run(label, whole=False, **options):
        rule = askless.Rule(long_enough & about_networking, seed=0, **options)
        answers = list(rule.map(docs, whole=whole))
        show(label, rule.report().checks["about_networking"].asked, answers, exact)
        return rule

    with tempfile.TemporaryDirectory() as folder:
        run("askless, exact", cache=Path(folder, "paid.db"))
        run("askless, exact, run again with its cache", cache=Path(folder, "paid.db"))
    run("askless, up to 5% wrong, as a stream", features="text", max_error=0.05)
    rule = run("askless, up to 5% wrong, as a whole table", True, features="text", max_error=0.05)

    print('\n"Wrong" is the share of answers that differ from the exact ones.')
    print('"Found" is the share of the true matches that were kept.')
    print("askless cannot see those figures. Here is its own report on the last run.\n")
    print(rule.report())


if __name__ == "__main__":
    main()
