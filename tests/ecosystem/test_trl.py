"""TRL's `GRPOTrainer` trains on `ExactRewards`. Run this with `make test-ecosystem`."""

import numpy as np
import pytest
from datasets import Dataset
from tiny_model import tiny_model, tiny_tokenizer
from trl import GRPOConfig, GRPOTrainer

import twentyone


def as_a_conversation(row):
    return {"prompt": [{"role": "user", "content": row["prompt"]}]}


@pytest.mark.parametrize("chat", [False, True])
def test_grpo_learns_that_hitting_on_a_hard_20_is_bad(tmp_path, chat):
    rewards = twentyone.ExactRewards("classic")
    rows = [row for row in rewards.rows if "hard 20" in row["prompt"]]
    dataset, tokenizer = Dataset.from_list(rows), tiny_tokenizer(chat)
    words = [tokenizer.convert_tokens_to_ids(word if chat else f"\u0120{word}") for word in ("stick", "hit")]
    model = twentyone.LanguageModel(tiny_model(initializer_range=0.02), tokenizer)

    def chance_of_sticking():
        return model.policies("classic").sampling((20, 10, 0))[0]

    before = chance_of_sticking()
    config = GRPOConfig(
        output_dir=tmp_path,
        max_steps=8,
        learning_rate=0.02,
        per_device_train_batch_size=16,
        num_generations=8,
        max_completion_length=1,
        generation_kwargs={"suppress_tokens": [token for token in range(600) if token not in words]},
        logging_steps=1,
        use_cpu=True,
        bf16=False,
        report_to="none",
        save_strategy="no",
    )
    trainer = GRPOTrainer(
        model.model,
        reward_funcs=rewards.reward,
        args=config,
        train_dataset=dataset.map(as_a_conversation) if chat else dataset,
        processing_class=tokenizer,
    )
    trainer.train()

    paid = [entry["reward"] for entry in trainer.state.log_history if "reward" in entry]
    values = np.array([row["values"] for row in rows])
    assert len(paid) == 8 and values.min() < min(paid) <= max(paid) <= values.max() + 1e-6
    assert 0.3 < before < 0.7 < chance_of_sticking()
