"""Real checkpoints through `hf:`."""

import pytest

from tests.real.test_models import TEXT_MODEL, VISION_MODEL
from tests.support.commands import figures, visgeo
from tests.support.scripted import BUILTIN, MAP, own_rows

pytestmark = pytest.mark.real


def test_a_text_model_writes_the_same_alone_and_in_a_batch(tmp_path):
    for size in (1, 4):
        flags = ["-n", 4, "-t", 12, "-T", 0, "-c", size, "-o", tmp_path / str(size)]
        visgeo("run", MAP, "-a", BUILTIN, "-m", f"hf:{TEXT_MODEL}", *flags)
    alone, batched = ([row["completion"] | {"seconds": 0} for row in own_rows(tmp_path / size)] for size in "14")
    assert alone == batched and all(one["text"] and one["cut_off"] == (one["output_tokens"] == 12) for one in alone)
    assert len(figures(tmp_path)[0]["fingerprint"]) == 40


@pytest.mark.parametrize("name", [TEXT_MODEL, "distilbert/distilgpt2"])
def test_p_land_is_that_of_one_plain_forward_pass(name, tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    visgeo("run", MAP, "-a", BUILTIN | {"logprobs": True}, "-m", f"hf:{name}", "-n", 8, "-o", tmp_path)
    (report,) = figures(tmp_path)
    assert report["method"] == {"forced_prefix": "\\boxed{"} and report["counts"]["answered"] == 8
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    for row in own_rows(tmp_path):
        text, messages = row["prompt"] + "\n", [{"role": "user", "content": row["prompt"]}]
        if tokenizer.chat_template:
            text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        chances = model(**tokenizer(text + "\\boxed{", return_tensors="pt")).logits[0, -1].softmax(-1).detach()
        water, land = (sum(chances[one] for one in {tokenizer.encode(s + d)[-1] for s in ("", " ")}) for d in "01")
        assert row["completion"]["measures"]["p_land"] == pytest.approx(float(land / (land + water)), abs=1e-3)


def test_a_vision_model_answers_all_three(tmp_path):
    small = {"processor_kwargs": {"do_image_splitting": False}}
    visgeo("run", "smoke", "-m", f"hf:{VISION_MODEL}", "-n", 2, "-t", 12, "-S", small, "-o", tmp_path)
    rows = own_rows(tmp_path)
    assert len(rows) == 6 and all(row["completion"]["text"] and not row["completion"]["error"] for row in rows)


def test_a_text_model_says_that_it_sees_no_pictures(tmp_path, capsys):
    visgeo("run", "smoke", "-m", f"hf:{TEXT_MODEL}", "-n", 1, "-t", 2, "-o", tmp_path, status=1)
    assert capsys.readouterr().err.count("reads only text") == 2
