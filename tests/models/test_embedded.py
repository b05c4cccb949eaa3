from contextlib import closing

import psutil
import pytest

from proctor._core.errors import ModelAccessError
from proctor._core.message import Message
from proctor._core.model import Request, Sampling
from proctor._models import open_model

NAME = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_real_model_answers_and_prints_nothing(capfd):
    before = psutil.Process().children()
    chat = Request("What is the capital of France?", Sampling(temperature=0, max_tokens=10))
    completion = Request(
        "def add(a, b):\n    return", Sampling(temperature=0, mode="completion"), stop=("\n",)
    )
    with closing(open_model(NAME)) as model:
        assert len(model.info.revision) == 40
        answer, code = model.generate(chat), model.generate(completion)
        too_long = model.generate(Request("a b " * 9000, Sampling(temperature=0)))
        # At this temperature, only top_k keeps the answer sane.
        narrowed = Sampling(temperature=50, max_tokens=10, param={"top_k": 1})
        turns = [("user", "My name is Ada."), ("assistant", "Hello."), ("user", "What is my name?")]
        recalled = model.generate(Request(tuple(Message(*turn) for turn in turns), narrowed))
        for refused in (Sampling(param={"top_z": 1}), Sampling(reasoning_effort="huge")):
            with pytest.raises(ModelAccessError, match=r"top_z|huge"):
                model.generate(Request("a", refused))
    assert ("Ada" in recalled.text, recalled.sent["param"]) == (True, {"top_k": 1})
    assert "Paris" in answer.text
    assert 0 < answer.ttft_ms < answer.total_ms
    assert 0 < answer.tokens_out <= 10 < answer.tokens_in
    assert (code.text, code.truncated, code.sent["max_tokens"]) == (" a + b", False, 512)
    assert "length" in too_long.error
    assert capfd.readouterr().out == ""
    assert set(psutil.Process().children()) <= set(before)


def test_a_resumed_run_does_not_repeat_a_draw():
    def in_a_new_engine(draw):
        sampling = Sampling(temperature=1.5, max_tokens=8, seed=0)
        with closing(open_model(NAME)) as model:
            return model.generate(Request("Invent a name", sampling, draw=draw)).text

    assert in_a_new_engine(0) != in_a_new_engine(1)


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with closing(open_model(f"local/{tmp_path}")) as model:
        with pytest.raises(ModelAccessError, match=r"config\.json"):
            model.generate(Request("a"))
        (tmp_path / "config.json").write_text("{}")
        (tmp_path / "model.safetensors").write_text("")
        with pytest.raises(ModelAccessError, match="cannot load"):
            model.generate(Request("a"))
