"""Train a tabular agent and score it exactly: python training/train_tabular.py --help"""

import argparse

import twentyone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="blackjack")
    parser.add_argument("--algo", default="q-learning")
    parser.add_argument("--steps", type=float, default=5e7)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="the run folder; by default a new one under runs/")
    given = parser.parse_args()

    def show(steps: float, budget: float) -> None:
        print(f"\rTraining: {steps / budget:.0%}", end="", flush=True)

    try:
        run = twentyone.train(given.game, given.algo, seed=given.seed, out=given.out, steps=given.steps, progress=show)
    except twentyone.InputError as error:
        parser.exit(2, f"error: {error}\n")
    result = twentyone.evaluate(run, given.game)
    print(f"\n{run.path}: value {result.value:+.6f} ({result.method}), regret {result.regret}")
    twentyone.plot_curves(run).save(run.path / "curve.png")
    print(f"Its learning curve is in {run.path / 'curve.png'}. Its costliest mistakes:")
    for mistake in result.mistakes[:5]:
        print(f"  {mistake.hand}: {mistake.move} instead of {mistake.best} costs {mistake.cost:.6f}")


if __name__ == "__main__":
    main()
