import base64
import io

import numpy as np
import pytest
from PIL import Image

from askless import InputError
from askless.integrations.llm.prompts import Prompt
from tests.integrations.chat_server import completion
from tests.integrations.judging import decide

RED = Image.new("RGB", (2, 2), "red")
RED.save(file := io.BytesIO(), "PNG")
PNG = file.getvalue()


@pytest.mark.parametrize(
    "photo",
    [RED, PNG, {"bytes": PNG, "path": "a.png"}, np.array(RED)],
    ids=lambda e: type(e).__name__,
)
def test_an_image_is_sent_as_one(make, server, photo):
    server.respond = lambda prompt: completion("yes")
    assert decide(make(prompt="Is {photo} red?"), [{"photo": photo}])[0].value
    before, image, after = server.requests[0]["messages"][-1]["content"]
    data = base64.b64decode(image["image_url"]["url"].removeprefix("data:image/png;base64,"))
    assert (before["text"], after["text"]) == ("Is ", " red?")
    assert Image.open(io.BytesIO(data)).tobytes() == RED.tobytes()


def test_a_file_is_keyed_by_its_content_and_read_only_if_the_prompt_says_so(tmp_path):
    (first := tmp_path / "a.png").write_bytes(PNG)
    (second := tmp_path / "b.png").write_bytes(PNG)
    key = Prompt("{photo:image}").key
    assert key({"photo": str(first)}) == key({"photo": second}) == key({"photo": PNG})
    second.write_bytes(PNG + b"0")
    assert key({"photo": first}) != key({"photo": second})
    assert Prompt("{photo}")({"photo": str(first)}) == [str(first)]
    with pytest.raises(InputError, match=r"write \{photo:image\}"):
        Prompt("{photo}")({"photo": {"bytes": None, "path": str(first)}})


@pytest.mark.parametrize("photo", [__file__, "https://example.org/a.png", b"%PDF", None, 3])
def test_nothing_else_is_sent_in_its_place(photo):
    with pytest.raises(InputError, match=r"Convert it|not a file"):
        Prompt("{photo:image}")({"photo": photo})
