"""Train MaskablePPO with Stable-Baselines3's own API, and score it exactly: python training/train_sb3.py --help"""

import argparse
from pathlib import Path

import twentyone
from twentyone.training.run import new_folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="blackjack")
    parser.add_argument("--steps", type=float, default=4e6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", type=Path, help="a file for the policy, with its curve beside it; by default under runs/"
    )
    given = parser.parse_args()
    try:
        envs = twentyone.CardVecEnv(given.game, num_envs=2048, independent_seeds=True)
    except twentyone.InputError as error:  # it also says how to install SB3, if that is missing
        parser.exit(2, f"error: {error}\n")

    import torch
    from sb3_contrib import MaskablePPO

    from twentyone.training.callbacks import RegretCallback

    torch.set_num_threads(1)
    model = MaskablePPO(
        "MlpPolicy",
        envs,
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
    callback = RegretCallback(given.game, every=250_000, verbose=1)
    model.learn(int(given.steps), callback=callback)
    result = twentyone.evaluate(model, given.game)
    print(f"value {result.value:+.6f} ({result.method}), regret {result.regret}")

    out = given.out or new_folder(f"{result.policy.game.name}-sb3-seed{given.seed}") / "policy.npz"
    picture = out.with_name(f"{out.stem}-curve.png")
    twentyone.plot_curves({"MaskablePPO": callback}).save(picture)
    print(f"Its learning curve is in {picture}")
    if result.policy.fits_a_table:
        print(f"Its policy is in {twentyone.save_policy(model, out, given.game)}")


if __name__ == "__main__":
    main()
