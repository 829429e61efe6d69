"""Train MaskablePPO with Stable-Baselines3's own API, and score it exactly: python training/train_sb3.py --help"""

import argparse
from pathlib import Path

import twentyone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="blackjack")
    parser.add_argument("--steps", type=float, default=4e6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a file to save the policy in, such as policy.npz")
    given = parser.parse_args()
    try:
        tables = twentyone.CardVecEnv(given.game, num_envs=2048, independent_seeds=True)
    except twentyone.InputError as error:  # it also says how to install SB3, if that is missing
        parser.exit(2, f"error: {error}\n")

    import torch
    from sb3_contrib import MaskablePPO

    from twentyone.training.callbacks import RegretCallback

    torch.set_num_threads(1)
    model = MaskablePPO(
        "MlpPolicy",
        tables,
        learning_rate=lambda remaining: 0.01 * max(remaining, 0),
        n_steps=16,
        batch_size=2048,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.2,
        ent_coef=0.1,
        policy_kwargs={"net_arch": [64], "activation_fn": torch.nn.ReLU},
        seed=given.seed,
        device="cpu",
    )
    model.learn(int(given.steps), callback=RegretCallback(given.game, every=250_000, verbose=1))
    result = twentyone.evaluate(model, given.game)
    print(f"value {result.value:+.6f} ({result.method}), regret {result.regret}")
    if given.out:
        twentyone.save_policy(model, given.out, given.game)


if __name__ == "__main__":
    main()
