"""`Run`, which `train` returns, and the naming of new run folders."""

import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from ..agents import named_policies
from ..agents.adapters.convert import as_policy
from ..agents.formats.policy_file import holds_policy, policy_arrays
from ..agents.formats.run_folder import POLICY_OPTIONS, Q_VALUES, RunFolder
from ..agents.formats.value_files import QValues
from ..agents.tuned_learners import LEARNERS
from ..core.compiled import Array
from ..core.errors import InputError, for_the_caller
from ..envs.common.factory import make_env
from ..games.catalogue import make_game
from ..games.policies.policy import Policy
from .settings import RunConfig, as_saved, resolve
from .user_code import AlgoLike, UserCode, find_algo, names_user_code

RUNS = Path("runs")


def new_folder(name: str) -> Path:
    """Make and return a new folder under `runs/`. If `name` is taken, a number is added to it."""
    for number in count(1):
        with suppress(FileExistsError):
            path = RUNS / (name if number == 1 else f"{name}-{number}")
            path.mkdir(parents=True)
            return path
        if not RUNS.is_dir():
            break
    raise InputError(f"{RUNS} is a file, so no run can go in it: give {for_the_caller('out=', '--out')}")


def rules_to_save(config: RunConfig) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
    """Return a run's rules as `run.json` holds them, and the arrays of the policy files that they name.

    Every option is listed. A policy that is not built in, such as an opponent, is replaced by the file name of a copy.
    """
    policies = {key: value for key, value in config.rules.items() if key in POLICY_OPTIONS}
    options = {key: value for key, value in config.rules.items() if key not in (*policies, "illegal", "render_mode")}
    game = make_game(config.game, **options)
    copies: dict[str, dict[str, Array]] = {}

    def saved_as(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [saved_as(f"{name}-{index}", policy) for index, policy in enumerate(value)]
        if value is None or (isinstance(value, str) and named_policies.is_built_in(value)):
            return value
        copies[f"{name}.npz"] = policy_arrays(as_policy(value, game))
        return f"{name}.npz"

    rules = game.options() | {key: saved_as(key, value) for key, value in policies.items()}
    return json.loads(json.dumps(rules)), copies


class Run(RunFolder):
    """A training run, read from its folder. `train` and `resume` return one.

    A finished run can be given wherever a policy is wanted, as in `twentyone.evaluate(run, "classic")`.

    Parameters
    ----------
    path
        The run's folder, as a `pathlib.Path`.

    Notes
    -----
    `curve` is a list of points, and `result` is the last point, with a list of `notes`. A point is a dict with these
    keys, in which None stands for what cannot be measured:

    - `steps`, `rounds` and `seconds`: the steps taken, the rounds dealt and the time spent so far.
    - `value` and `regret`: the policy's expected return, and how far that is below the optimal one.
    - `nash_conv`: in self-play, what the players together could gain by changing to best responses.
    - `method` and `margin`: "exact" or "simulated", and half the width of a simulated value's 95% interval.
    - `error` and `bias`: the root mean square error and the mean error of the learner's Q-values or critic.

    Examples
    --------
    >>> run = twentyone.train("classic", steps=100_000, seed=1)
    >>> len(run.curve), run.result["method"], run.config.seed
    (20, 'exact', 1)
    >>> run.policy.act((20, 10, 0))  # stick on 20 against a 10
    0
    >>> twentyone.Run(run.path).q_values.shape
    (291, 2)
    """

    path: Path
    """The run's folder."""

    @property
    def config(self) -> RunConfig:
        """The run's inputs: its `game`, `algo`, `seed`, `rules` and `settings`, with all the defaults filled in."""
        saved = self.read_settings()
        config = RunConfig(**{field.name: saved[field.name] for field in fields(RunConfig) if field.name in saved})
        return replace(config, rules=self.rules)

    @property
    def recipe(self) -> RunConfig:
        """Alias of `config`."""
        return self.config

    @property
    def policy(self) -> Policy:
        """A finished run's final policy, for the game and rules on which it was trained."""
        config = self.config
        return as_policy(self, make_env(config.game, config.rules))

    @property
    def q_values(self) -> Array:
        """A finished run's action values, as an array of states by actions.

        The run's policy is greedy in them, except where a card counter has learned to depart from it. In a game that
        has a transition model `P`, the rows are the states of `P`. In any game, `state_observations` has each row's
        observation. An illegal action has -inf, and so has one that a tuned learner never tried.
        """
        return self._q_values.values

    @property
    def state_observations(self) -> Array:
        """The observation for each row of `q_values`, with -1 in any field that the learner did not read."""
        return self._q_values.observations

    @cached_property
    def _q_values(self) -> QValues:
        config = self.config
        if not self.is_finished:
            raise InputError(f"{self.path} has no q_values yet: finish it with twentyone.resume")
        path = self.path / Q_VALUES
        if not path.exists() and config.algo in LEARNERS:
            raise InputError(f"{self.path} has no {Q_VALUES}, which release 1.0.0 did not write: train it again")
        if not path.exists():
            raise InputError(f"{self.path} has no q_values: {config.algo} left no table of them")
        env = make_env(config.game, **config.rules)
        return QValues.read(path, env.game).by_the_states_of_p(env, path)

    def algo_to_resume(self, given: AlgoLike | None) -> str | UserCode:
        """Return the algorithm with which to resume. A user's learner must be `given` again, under the same name."""
        config = self.config
        if given is None and names_user_code(config.algo):
            advice = f"give it again as {for_the_caller('algo=', '--algo')}"
            raise InputError(f"{self.path} was trained by {config.algo}: to have that imported, {advice}")
        algo = config.algo if given is None else find_algo(given)
        name = algo.name if isinstance(algo, UserCode) else algo
        if name != config.algo:
            raise InputError(f"{self.path} was started with algo={config.algo}, so it cannot resume with {name}")
        if isinstance(algo, UserCode) and algo.digest != config.code_digest and self.checkpoints():
            warnings.warn(f"the code of {name} has changed since {self.path} was started", stacklevel=3)
        return algo

    def create(self, config: RunConfig) -> None:
        """Write a new run's settings, and copies of the policies in its rules, into the folder."""
        self.check_is_free()
        rules, copies = rules_to_save(config)
        self.write_settings(asdict(replace(config, rules=rules)), copies)

    def check_was_started_with(self, given: Mapping[str, Any]) -> None:
        """Refuse any of `train`'s arguments in `given` that differ from the run's, since a resumed run keeps those."""
        config, rules = self.config, dict(given.get("rules", {}))
        saved = self.read_settings()
        if "preset" in rules:
            rules = make_game(config.game, preset=rules.pop("preset")).options() | rules
        spelled_out, copies = rules_to_save(replace(config, rules=config.rules | rules))
        settings, given_settings = config.settings, as_saved(config.algo, given.get("settings", {}))
        if "algo" in given or given_settings:
            algo = self.algo_to_resume(given.get("algo"))
            settings = resolve(algo, config.game, settings | given_settings, config.textbook)
        apart = ("rules", "settings", "device", "algo")
        pairs = {key: (saved[key], value) for key, value in given.items() if key not in apart}
        pairs |= {key: (saved["rules"].get(key), spelled_out[key]) for key in rules if key in spelled_out}
        pairs |= {key: (saved["settings"].get(key), settings[key]) for key in given_settings}
        for key, (before, now) in pairs.items():
            if before != now:
                raise InputError(f"{self.path} was started with {key}={before}, so it cannot resume with {now}")
        for name, arrays in copies.items():
            if not holds_policy(self.path / name, arrays):
                raise InputError(f"{self.path} was started with other {Path(name).stem}, which it keeps in {name}")
