"""Which web pages are English prose that is worth training on?

The checks follow the Gopher, C4 and FineWeb heuristics, and are written as one would explain them.
Run this file for a few pages with their reasons, or give the rule records that have a `text`:

    askless run examples/web_curation.py:keep pages.jsonl.gz --output kept.jsonl.gz
"""

import re
import zlib
from collections import Counter

import askless

STOP_WORDS = {"the", "be", "to", "of", "and", "that", "have", "with"}
BOILERPLATE = ("lorem ipsum", "enable javascript", "add to cart", "uses cookies")


@askless.resource
def words(page):
    return re.findall(r"\w+", page["text"].lower())


@askless.resource
def lines(page):
    return [line for line in map(str.strip, page["text"].splitlines()) if line]


@askless.check(needs=[words])
def english(page, words):
    return len(STOP_WORDS.intersection(words)) >= 2


@askless.check(needs=[words])
def long_enough(page, words):
    return len(words) >= 50


@askless.check(needs=[words])
def repeats_phrases(page, words):
    phrases = Counter(zip(*(words[start:] for start in range(5)), strict=False))
    return len(phrases) < 0.85 * phrases.total()


@askless.check(needs=[lines])
def repeats_lines(page, lines):
    return len(set(lines)) < 0.7 * len(lines)


@askless.check
def templated(page):
    text = page["text"].encode(errors="replace")
    return len(zlib.compress(text)) < 0.25 * len(text)


@askless.check
def boilerplate(page):
    text = page["text"].lower()
    return any(phrase in text for phrase in BOILERPLATE)


@askless.check(needs=[lines])
def in_sentences(page, lines):
    return sum(line.endswith((".", "!", "?", '"', "”")) for line in lines) > 0.3 * len(lines)


repetitive = repeats_phrases | repeats_lines | templated
keep = askless.Rule(english & long_enough & ~repetitive & ~boilerplate & in_sentences)

ARTICLE = (
    "Sourdough rises because wild yeast and bacteria feed on the starch in flour. The yeast gives "
    "off gas, which the gluten traps, and the bacteria make the acids that lend the bread its "
    "taste. A cold night in the fridge slows the first more than the second, so a baker who wants "
    "a sharper loaf has only to wait."
)
PAGES = {
    "article": ARTICLE,
    "stub": "The page that you asked for has moved.",
    "menu": ARTICLE.replace(". ", "\n").replace(", ", "\n"),
    "spam": "Buy the best watches and save with us today. " * 20,
    "shop": f"{ARTICLE}\nLike this starter? Add to cart.",
}


def main():
    for name, text in PAGES.items():
        decision = keep.decide({"text": text})
        print(f"{name:<8}", "kept" if decision else f"dropped: {decision.because}")
    print(f"\n{keep.report()}")


if __name__ == "__main__":
    main()
