"""`LanguageModel` against likelihoods worked out one at a time, and the script that fine-tunes one."""

import csv
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import BLACKJACK, CLASSIC, run_script, slow
from tiny_model import tiny_model, tiny_tokenizer

import twentyone
from twentyone import InputError, LanguageModel

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCRIPT = "training/train_language_model.py"


def log_likelihood(model, prompt, word):
    """With no batch, padding or cache."""
    if model.tokenizer.chat_template:
        turn = [{"role": "user", "content": prompt}]
        before = model.tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
    else:
        before, word = model.tokenizer.encode(prompt), f" {word}"
    after = model.tokenizer.encode(word, add_special_tokens=False)
    predictions = model.model(torch.tensor([before + after]), use_cache=False).logits[0].log_softmax(dim=1)
    return sum(predictions[len(before) - 1 + place, token] for place, token in enumerate(after))


def assert_likelihoods_are_right(model):
    rows = twentyone.ExactRewards("blackjack").rows[::211]
    prompts, moves = [row["prompt"] for row in rows], [row["moves"] for row in rows]
    assert len(set(map(len, moves))) > 1
    with torch.no_grad():
        for prompt, own, found in zip(prompts, moves, model.log_likelihoods(prompts, moves), strict=True):
            expected = [log_likelihood(model, prompt, move).item() for move in own]
            assert found.tolist() == pytest.approx(expected + [-np.inf] * (len(found) - len(own)), abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "chat", "settings"),
    [
        ("llama", True, {}),
        slow("gpt2", False, {}),
        slow("mistral", True, {"sliding_window": 50}),
        slow("gemma3_text", True, {"sliding_window": 50, "head_dim": 8}),
        slow("lfm2", True, {"layer_types": ["conv", "full_attention"]}),
        slow("mamba", False, {}),
    ],
)
def test_likelihoods_in_a_batch(kind, chat, settings):
    assert_likelihoods_are_right(LanguageModel(tiny_model(kind, **settings).eval(), tiny_tokenizer(chat)))


@pytest.mark.parametrize("ignores_its_cache", [False, True])
def test_gradients_go_through_the_shared_rules(ignores_its_cache):
    model = LanguageModel(tiny_model(), tiny_tokenizer(chat=False))
    if ignores_its_cache:
        model.model.register_forward_pre_hook(
            lambda _, *given: (given[0], given[1] | {"cache": None}), with_kwargs=True
        )
    prompts = [row["prompt"] for row in twentyone.ExactRewards("classic").rows[::100]]
    weights = model.model.get_input_embeddings().weight
    (found,) = torch.autograd.grad(model.log_likelihoods(prompts, [["stick", "hit"]] * 3)[:, 1].sum(), weights)
    (expected,) = torch.autograd.grad(sum(log_likelihood(model, prompt, "hit") for prompt in prompts), weights)
    assert torch.allclose(found, expected, atol=1e-3)


def test_a_word_that_begins_another_must_end_the_reply():
    model = LanguageModel(tiny_model(), tiny_tokenizer())
    expected = [log_likelihood(model, "Bet.", f"{move}<end>").item() for move in ("bet 1", "bet 10")]
    assert model.log_likelihoods(["Bet."], [["bet 1", "bet 10"]])[0].tolist() == pytest.approx(expected, abs=1e-4)


def test_the_greedy_and_the_sampling_policy():
    model = LanguageModel(tiny_model(attention_dropout=0.5), tiny_tokenizer())
    env = twentyone.TextWrapper(gym.make(BLACKJACK), prompt=lambda question: f"I have {question.fields['total']}.")
    greedy, sampling = model.policies(env)
    assert model.model.training
    model.model.eval()
    for hand, upcard in (("8 8", "6"), ("10 6", "A"), ("2 3 4", "5")):
        prompt, info = env.reset(options={"hand": hand, "upcard": upcard})
        observation, _ = env.unwrapped.reset(options={"hand": hand, "upcard": upcard})
        words = ["decline" if upcard == "A" else "stand", "hit", "double", "split", "surrender", "insure"]
        logits = np.where(info["action_mask"], [log_likelihood(model, prompt, word).item() for word in words], -np.inf)
        assert np.log(sampling(observation)[logits > -np.inf]) == pytest.approx(
            (logits - np.logaddexp.reduce(logits))[logits > -np.inf], abs=1e-3
        )
        assert greedy(observation)[logits.argmax()] == 1
    assert [result.method for result in twentyone.compare([greedy, sampling], env)] == ["exact", "exact"]


def test_what_is_refused(tmp_path, monkeypatch):
    model = tiny_model()
    with pytest.raises(InputError, match=r"LanguageModel\(model\).policies"):
        twentyone.evaluate(model, "classic", takes="text")
    with pytest.raises(InputError, match="give its tokenizer"):
        LanguageModel(model)
    with pytest.raises(InputError, match="causal language model"):
        LanguageModel(torch.nn.Linear(1, 1))
    with pytest.raises(InputError, match="cannot load"):
        LanguageModel(tmp_path)
    model.lm_head.weight.data[:] = np.nan
    with pytest.raises(InputError, match="NaN"):
        LanguageModel(model, tiny_tokenizer()).policies("classic")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"\.\[transformers\]"):
        LanguageModel(SMALL_MODEL)


@pytest.mark.parametrize("rewards", ["exact", slow("dealt")])
def test_the_script_logs_the_regret_of_the_model_that_it_saves(tmp_path, rewards):
    tiny_model().save_pretrained(tmp_path / "before")
    tiny_tokenizer().save_pretrained(tmp_path / "before")
    arguments = ["--model", tmp_path / "before", "--out", tmp_path / "after", "--rewards", rewards]
    first, last = csv.DictReader(run_script(SCRIPT, *map(str, arguments), "--updates=3", "--points=1").splitlines())
    sampling = LanguageModel(tmp_path / "after").policies(CLASSIC).sampling
    assert float(last["sampling_regret"]) == pytest.approx(twentyone.evaluate(sampling, CLASSIC).regret, abs=1e-6)
    assert first["sampling_regret"] != last["sampling_regret"]


@pytest.mark.slow
def test_the_small_model():
    model = LanguageModel(SMALL_MODEL)
    assert_likelihoods_are_right(model)
    greedy, sampling = (twentyone.evaluate(policy, CLASSIC) for policy in model.policies(CLASSIC))
    assert (greedy.name, greedy.method) == ("SmolLM2-135M-Instruct (greedy)", "exact")
    assert (greedy.regret, sampling.regret) == pytest.approx((0.1314, 0.3018), abs=2e-3)  # as in the manual


@pytest.mark.slow
def test_the_script_teaches_the_small_model():
    *_, last = csv.DictReader(run_script(SCRIPT, "--points=1").splitlines())
    assert float(last["greedy_regret"]) < 0.005
