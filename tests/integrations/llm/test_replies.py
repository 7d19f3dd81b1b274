import pytest

from askless.integrations.llm.replies import number, one_of, unwrapped, yes_or_no

VERDICTS = {
    True: [
        *["Yes.", "yes", " YES!\n", "**Yes**", '"Yes"', "'yes'", "Answer: yes", "Yes - it is"],
        *["Yes\r\nIt is not long.", "<think>No? Hmm.</think>\nYes", "**Answer:** Yes, it is"],
        *["No?</think>Yes", '{"answer": true}', '```json\n{"Relevant": "yes"}\n```', "true"],
        *["Да.", "¡Sí!", "是的，相关。", "はい。", "Oui, c'est le cas", "نعم", "हाँ।"],
    ],
    False: [
        *["No", "Нет", "不是。", "Nein, das nicht", '{"reason": "Yes, but", "answer": "no"}'],
        "**No**, it is not",
        "`no`",
        "No — there is no sign of it",
        "No, I don't think so",
    ],
    None: [
        *["", "No doubt, yes", "No doubt", "Not sure", "yes or no", "Yes/No", "Yes, and no"],
        *["Yes?", "No. Wait, yes.", "Yesterday", "Nope", "No-one knows", "No idea", "Maybe", "1"],
        *["No, I can’t help with that.", "No, sorry.", "Yes, but I am not sure", "It is: yes"],
        *["<think>Yes.", "No answer: yes", "Yes\nNo", "Да нет", "Oui, et non"],
        *['{"error": "no"}', '{"a": true, "b": false}', '{"irrelevant": true}', '{"answer": null}'],
    ],
}
NUMBERS = {
    7: ["7", "7/10", "7 / 10.", "**7** out of 10", "Score: 7", "7.", "7.0", "7/10, as it is clear"],
    0: ["0", "0/10", "0\n\nIt is empty."],
    8: ['{"score": 8}', '{"reason": "7 is too low", "answer": "8"}'],
    -0.5: ["-0.5"],
    None: [
        *["", "7 or 8", "7-8", "7,5", "1,000", "70%", "11/10", "7/10 or 8/10", "7/10/2024", "nan"],
        *["1. First of all", "1e3", "seven", "About 7", "7\n8", "7?", "9" * 400, "3 reasons"],
        *["0\nI cannot rate this.", "7/10.5.1"],
    ],
}


@pytest.mark.parametrize(("read", "cases"), [(yes_or_no, VERDICTS), (number, NUMBERS)])
def test_only_a_clear_reply_is_an_answer(read, cases):
    expected = {reply: answer for answer, replies in cases.items() for reply in replies}
    assert {reply: read(unwrapped(reply)[0]) for reply in expected} == expected


def test_a_number_on_another_scale_is_no_answer():
    replies = ["1", "10/10", "0", "10.5", "4/5", "7/100"]
    assert [number(reply, (1, 10)) for reply in replies] == [1, 10, None, None, None, None]


def test_a_label_is_one_choice_and_no_other():
    read = one_of(["card", "card_lost", "C", "C#", "unsure", 3]).read
    expected = {"Card.": "card", "**card lost**": "card_lost", "Label: c#": "C#", "3": 3}
    expected |= {"unsure": "unsure", "card, I think": "card", "card, or C": None, "cards": None}
    assert {reply: read(reply) for reply in expected} == expected
