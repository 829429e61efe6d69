"""A run: what `train` returns, and what a new one keeps of its inputs."""

import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from ..agents import baselines
from ..agents.adapters.loading import as_policy
from ..agents.formats.policy_file import holds_policy, policy_arrays
from ..agents.formats.q_values import QValues
from ..agents.formats.run_folder import POLICY_OPTIONS, Q_VALUES, RunFolder
from ..agents.tuned import LEARNERS
from ..core.compiled import Array
from ..core.errors import InputError, for_the_caller
from ..envs.common.factory import make_env
from ..games.catalogue import make_game
from .settings import RunConfig, resolve
from .user_code import AlgoLike, OwnCode, find_algo, is_own_name

RUNS = Path("runs")


def new_folder(name: str) -> Path:
    """Make a folder under `runs/`, numbering it if the name is taken."""
    for number in count(1):
        with suppress(FileExistsError):
            path = RUNS / (name if number == 1 else f"{name}-{number}")
            path.mkdir(parents=True)
            return path
        if not RUNS.is_dir():
            break
    raise InputError(f"{RUNS} is a file, so no run can go in it: give {for_the_caller('out=', '--out')}")


def own_rules(config: RunConfig) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
    """Every rule, spelled out, with any policy that is not built in replaced by the name of a copy."""
    policies = {key: value for key, value in config.rules.items() if key in POLICY_OPTIONS}
    game = make_game(
        config.game, **{k: v for k, v in config.rules.items() if k not in (*policies, "illegal", "render_mode")}
    )
    copies: dict[str, dict[str, Array]] = {}

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [kept(f"{name}-{index}", one) for index, one in enumerate(value)]
        if value is None or (isinstance(value, str) and baselines.is_built_in(value)):
            return value
        copies[f"{name}.npz"] = policy_arrays(as_policy(value, game))
        return f"{name}.npz"

    rules = game.options() | {key: kept(key, value) for key, value in policies.items()}
    return json.loads(json.dumps(rules)), copies


class Run(RunFolder):
    """A training run, in its folder. It can be given wherever a policy is wanted."""

    @property
    def config(self) -> RunConfig:
        saved = self.read_settings()
        config = RunConfig(**{field.name: saved[field.name] for field in fields(RunConfig) if field.name in saved})
        return replace(config, rules=self.rules)

    recipe = config
    """Its name in release 1.0.0."""

    @property
    def q_values(self) -> Array:
        """A finished run's action values, states by actions. Its policy is greedy in them.

        Where the game has `P`, the rows are its states. In any game, `state_observations` has each row's
        observation. An illegal action has minus infinity, and so has one that a tuned learner never tried.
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

    def algo_to_resume(self, given: AlgoLike | None) -> str | OwnCode:
        """Its learner. A user's own must be given again, and be the same."""
        config = self.config
        if given is None and is_own_name(config.algo):
            advice = f"give it again as {for_the_caller('algo=', '--algo')}"
            raise InputError(f"{self.path} was trained by {config.algo}: to have that imported, {advice}")
        algo = config.algo if given is None else find_algo(given)
        name = algo.name if isinstance(algo, OwnCode) else algo
        if name != config.algo:
            raise InputError(f"{self.path} was started with algo={config.algo}, so it cannot resume with {name}")
        if isinstance(algo, OwnCode) and algo.digest != config.code_digest and self.checkpoints():
            warnings.warn(f"the code of {name} has changed since {self.path} was started", stacklevel=3)
        return algo

    def create(self, config: RunConfig) -> None:
        self.check_is_free()
        rules, copies = own_rules(config)
        self.write_settings(asdict(replace(config, rules=rules)), copies)

    def check_was_started_with(self, given: Mapping[str, Any]) -> None:
        """A resumed run keeps its config, so any part of one that is given again must agree with it."""
        config, rules = self.config, dict(given.get("rules", {}))
        kept = self.read_settings()
        if "preset" in rules:
            rules = make_game(config.game, preset=rules.pop("preset")).options() | rules
        spelled_out, copies = own_rules(replace(config, rules=config.rules | rules))
        settings = config.settings
        if "algo" in given or given.get("settings"):
            algo = self.algo_to_resume(given.get("algo"))
            settings = resolve(algo, config.game, settings | given.get("settings", {}), config.textbook)
        apart = ("rules", "settings", "device", "algo")
        pairs = {key: (kept[key], value) for key, value in given.items() if key not in apart}
        pairs |= {key: (kept["rules"].get(key), spelled_out[key]) for key in rules if key in spelled_out}
        pairs |= {key: (kept["settings"].get(key), settings[key]) for key in given.get("settings", {})}
        for key, (before, now) in pairs.items():
            if before != now:
                raise InputError(f"{self.path} was started with {key}={before}, so it cannot resume with {now}")
        for name, arrays in copies.items():
            if not holds_policy(self.path / name, arrays):
                raise InputError(f"{self.path} was started with other {Path(name).stem}, which it keeps in {name}")
