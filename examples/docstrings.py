"""Thousands of real texts that every Python has: the standard library's docstrings."""

import ast
import random
import sysconfig
from pathlib import Path

SKIPPED = {"site-packages", "test", "tests", "idlelib", "lib2to3", "turtledemo"}
TOPICS = {
    "network": (
        "asyncio/", "email/", "http/", "urllib/", "wsgiref/", "xmlrpc/", "ftplib", "imaplib",
        "ipaddress", "mailbox", "nntplib", "poplib", "smtp", "socket", "ssl", "telnetlib",
    ),
    "graphics": ("tkinter/", "turtle", "curses/"),
    "numbers": ("_pydecimal", "fractions", "numbers", "random", "statistics"),
}  # fmt: skip


def docstrings():
    """The first paragraph of each docstring, once, in a shuffled order that is always the same."""
    root, found = Path(sysconfig.get_path("stdlib")), {}
    for path in sorted(root.rglob("*.py")):
        file = path.relative_to(root)
        if SKIPPED.isdisjoint(file.parts):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    text = " ".join((ast.get_docstring(node) or "").split("\n\n")[0].split())
                    found.setdefault(text, {"name": f"{file}:{node.name}", "text": text})
    return random.Random(0).sample(list(found.values()), len(found))


def topic_of(doc):
    """What the simulated judges answer. It goes by the file, which askless never sees."""
    return next(
        (topic for topic, files in TOPICS.items() if doc["name"].startswith(files)), "other"
    )
