"""Fine-tune a small language model on the textbook game: python training/train_language_model.py --help

By default the model is taught by the solver's values, unlike twentyone's own learners. With --rewards dealt it learns
from the rewards of rounds that are dealt, and the solver only measures it.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray

import twentyone

ENV_ID, MOVES = "twentyone/BlackjackClassic-v0", ("stick", "hit")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
UPDATES, BATCH_SIZE, LEARNING_RATE, WARM_UP = 90, 16, 1e-4, 8
ENTROPY_WEIGHT, FORMAT_WEIGHT = 1.0, 0.1
ROUNDS_AN_UPDATE = 4000

Floats = NDArray[np.float64]


class ExactValues:
    """Each prompt's true action values, from the solver."""

    def __init__(self) -> None:
        rows = twentyone.ExactRewards(ENV_ID).rows
        self.values = {row["prompt"]: np.array(row["values"]) for row in rows}
        self.visits = {row["prompt"]: row["frequency"] for row in rows}

    def update(self, policy: dict[str, Floats], rng: np.random.Generator) -> None:
        """Do nothing, since true values need no play."""


class DealtValues:
    """Each prompt's action values by Q-learning, in a table, from the rounds that the model is dealt."""

    def __init__(self, seed: int) -> None:
        self.env = twentyone.TextWrapper(gym.make(ENV_ID))
        self.env.reset(seed=seed)
        self.values: dict[str, Floats] = defaultdict(lambda: np.zeros(len(MOVES)))
        self.visits: dict[str, float] = defaultdict(float)
        self.tries: dict[str, Floats] = defaultdict(lambda: np.zeros(len(MOVES)))

    def update(self, policy: dict[str, Floats], rng: np.random.Generator) -> None:
        """Play more rounds. Cards are cheap and the model is not, so moves are drawn from its last probabilities."""
        for _ in range(ROUNDS_AN_UPDATE):
            (prompt, _), terminated = self.env.reset(), False
            while not terminated:
                action = rng.choice(len(MOVES), p=policy.get(prompt))
                next_prompt, reward, terminated, _, _ = self.env.step(MOVES[action])
                target = reward if terminated else reward + self.values[next_prompt].max()
                self.visits[prompt] += 1
                self.tries[prompt][action] += 1
                alpha = 2 / (self.tries[prompt][action] + 1)
                self.values[prompt][action] += alpha * (target - self.values[prompt][action])
                prompt = next_prompt


def train(model: twentyone.LanguageModel, critic: ExactValues | DealtValues, updates: int, seed: int) -> Iterator[int]:
    """Raise the expected advantage of the model's moves, by policy gradient. Yield the number of each update.

    Advantages are normalised to -1 and 1 in each prompt, and there is an entropy bonus. Without these, the model can
    collapse to sticking on every hand.
    """
    rng = np.random.default_rng(seed)
    model.model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, fused=True)
    last_policy: dict[str, Floats] = {}
    for update in range(1, updates + 1):
        critic.update(last_policy, rng)
        # Normalising hides what is at stake, so frequent prompts with a wide gap in value are drawn more often.
        prompts = list(critic.values)
        stakes = np.sqrt([critic.visits[prompt] * np.ptp(critic.values[prompt]) for prompt in prompts])
        batch = [prompts[row] for row in rng.choice(len(prompts), BATCH_SIZE, replace=False, p=stakes / stakes.sum())]
        values = torch.tensor(np.array([critic.values[prompt] for prompt in batch]))
        advantages = values - values.mean(dim=1, keepdim=True)
        advantages /= advantages.abs().amax(dim=1, keepdim=True)

        log_likelihoods = model.log_likelihoods(batch, [MOVES] * len(batch))
        log_policy = log_likelihoods.log_softmax(dim=1)
        gain = (log_policy.exp() * advantages).sum(dim=1)
        entropy = -(log_policy.exp() * log_policy).sum(dim=1)
        names_a_move = log_likelihoods.logsumexp(dim=1)  # so that the replies that it writes are moves too
        loss = -(gain + ENTROPY_WEIGHT * entropy + FORMAT_WEIGHT * names_a_move).mean()

        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(update / WARM_UP, 1 - (update - 1) / updates)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        last_policy |= dict(zip(batch, log_policy.detach().double().softmax(dim=1).numpy(), strict=True))
        yield update


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a Hugging Face model's name or folder")
    parser.add_argument("--rewards", choices=("exact", "dealt"), default="exact")
    parser.add_argument("--updates", type=int, default=UPDATES, help=f"each is on {BATCH_SIZE} prompts")
    parser.add_argument("--points", type=int, default=2, help="how many times regret is measured after the start")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a folder for the trained model, and its charts before and after")
    given = parser.parse_args()
    if min(given.updates, given.points) < 1 or given.seed < 0:
        parser.error("--updates and --points must be at least 1, and --seed at least 0")
    began = time.monotonic()

    def log_regret(model: twentyone.LanguageModel, update: int) -> None:
        greedy, sampling = (twentyone.evaluate(policy, ENV_ID) for policy in model.policies(ENV_ID))
        print(f"{update},{time.monotonic() - began:.0f},{greedy.regret:.6f},{sampling.regret:.6f}", flush=True)
        if given.out and update in (0, given.updates):
            twentyone.plot_chart(greedy.policy, ENV_ID).save(given.out / ("after.png" if update else "before.png"))

    try:
        model = twentyone.LanguageModel(given.model)
        critic = ExactValues() if given.rewards == "exact" else DealtValues(given.seed)
        measured = {given.updates * point // given.points for point in range(1, given.points + 1)}
        print("update,seconds,greedy_regret,sampling_regret", flush=True)
        log_regret(model, 0)
        for update in train(model, critic, given.updates, given.seed):
            if update in measured:
                log_regret(model, update)
        if given.out:
            model.model.save_pretrained(given.out)
            model.tokenizer.save_pretrained(given.out)
    except (twentyone.InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
