"""Choosing the adapter or the file format for whatever a user gives as a policy."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...core.archives import POLICY_LIMIT
from ...core.errors import InputError, for_the_caller, suggestion
from ...core.files import read_bytes, zip_names
from ...envs.common.factory import EnvLike, make_env
from ...games.game import Game
from ...games.policies.betting import with_bets
from ...games.policies.policy import Policy
from ...games.policies.reading import Reading
from ...games.policies.transfer import adapt
from ...games.protocols import Betting
from .. import named_policies, sb3
from ..formats.parsing.cells import Cells, Legend
from ..formats.parsing.sheets import CHART_LIMIT
from ..formats.policy_file import read_policy
from ..formats.run_folder import MODEL, POLICY, RunFolder, runs_in
from ..formats.user_files import read_file
from .callables.methods import can_be_called
from .callables.reader import read_callable
from .callables.sb3_models import rules_of_model, training_env
from .dicts_and_arrays.reader import is_table, read_table
from .input_output_hints import TEXT, Hints, Takes
from .language.asking import ASK_ONCE, Asking, read_replies
from .language.prompt_table import PromptTable, text_format_of, text_wrapper_of
from .language.text_function import TextFunction
from .policies import AgentPolicy, Scorable, StatefulAgent, tabulate, tabulate_or_refuse
from .policy_types import PolicyLike
from .save_restore import Backup
from .wrappers.stack import UserEnv, updating_flag

_SAVE_IT = "write it with twentyone.save_policy"
_PLAIN_FUNCTION = """Any agent can be given as a function like this:
    def policy(observation):
        action = ...  # get the agent's move, just as your own loop does
        return int(action)"""


@dataclass(frozen=True)
class Reader:
    """Converts whatever a user gives to a policy for `env`. The options are those of `twentyone.evaluate`."""

    env: UserEnv
    takes: Takes = None
    gives: str | None = None
    legend: Legend = None
    trusts_zips: bool = True
    """Whether to load the zip of an SB3 model, which can run code."""
    critic: object = None
    asking: Asking = ASK_ONCE

    def __post_init__(self) -> None:
        Hints.parse(self.takes, self.gives, self.env.game)  # to refuse bad ones before any work

    def read(self, thing: PolicyLike, name: str | None = None) -> Policy:
        """Return `thing` as a policy, without yet checking that its actions follow from the observation alone."""
        hints = Hints.parse(self.takes, self.gives, self.env.game)
        if isinstance(thing, StatefulAgent):  # the policy of an earlier result
            thing = thing.policy.labelled(thing.name)
        if self.critic is not None and (isinstance(thing, Policy) or not all(map(can_be_called, (thing, self.critic)))):
            raise InputError(
                "critic is a function or network that takes what the policy's function or network takes: "
                "for an array of values, use twentyone.mdp(env).accuracy"
            )
        takes_text = TEXT in hints.words or (text_wrapper_of(self.env) is not None and not hints.fields)
        is_text_model = takes_text and not isinstance(thing, Policy | str | os.PathLike)
        if self.asking.needs_a_text_model and not is_text_model:
            raise InputError('answers and samples are for a function from a prompt to a reply, with takes="text"')
        if is_text_model:
            policy = self._text_model(thing, hints)
        elif isinstance(thing, Policy):
            policy = self._on_the_game_itself(thing)
        elif isinstance(thing, str) and named_policies.is_built_in(thing):
            policy = self._on_the_game_itself(named_policies.built_in(thing, self.env.game, self.env.bare.opponents))
        elif isinstance(thing, str | os.PathLike):
            if not os.fspath(thing).strip():
                raise InputError("the policy's name is empty")
            if TEXT in hints.words:  # which is said of the functions that the file is compared with
                hints = Hints()
            policy = self._path(Path(os.path.expanduser(thing)), hints).labelled(os.fspath(thing))
        else:
            try:
                policy = self._object(thing, hints)
            except InputError as error:
                raise InputError(f"{error}\n{_PLAIN_FUNCTION}") from error.__cause__
        return policy if name is None else policy.labelled(name)

    def _text_model(self, function: Any, hints: Hints) -> Policy:
        if self.gives is not None or self.critic is not None:
            raise InputError("a model that takes text gives a reply, so it has no gives or critic")
        return read_replies(TextFunction(function, hints), PromptTable(text_format_of(self.env)), self.asking)

    def _object(self, thing: Any, hints: Hints) -> Policy:
        if self.legend:
            hints = replace(hints, legend=Cells(self.legend, double_after_split=True, twists=True))
        if can_be_called(thing):
            return self._callable(thing, hints)
        if is_table(thing):
            name = "the dict" if hasattr(thing, "items") else "the array"
            return self._in_either_form(partial(read_table, thing, name, hints=hints))
        raise InputError(
            "a policy is a name, a path, a function, a dict, an array, a torch module, or an agent with "
            f"predict, act or get_action, not {type(thing).__name__}"
        )

    def read_against(self, thing: PolicyLike) -> Scorable:
        """Convert a comparison's baseline for scoring. If the hints `takes` and `gives` do not fit it, drop them."""
        reader = replace(self, critic=None, asking=Asking(progress=self.asking.progress))
        try:
            return reader.to_score(thing)
        except InputError:
            if self.takes is not None or self.gives is not None:
                with suppress(InputError):
                    policy = replace(reader, takes=None, gives=None).to_score(thing)
                    doubt = "is read without takes and gives, which do not fit it"
                    return policy.labelled(reading=policy.reading.doubting(doubt))
            raise

    def to_score(self, thing: PolicyLike, name: str | None = None) -> Scorable:
        """Return `thing` as a policy, tabulated if it fits, or as a `StatefulAgent` if it must be played for real."""
        return tabulate(self.read(thing, name), self.env)

    def _on_the_game_itself(self, policy: Policy) -> Policy:
        """Adapt a policy of the game's own observations to these rules, and record that it bypasses any wrappers."""
        fitted = adapt(policy, self.env.game)
        if isinstance(policy, AgentPolicy) and policy.env.layers[0] is self.env.layers[0]:
            return fitted
        reading = fitted.reading.adding(*self.env.evidence(goes_through=False))
        return fitted if reading == fitted.reading else fitted.labelled(reading=reading)

    def _callable(self, thing: Any, hints: Hints) -> Policy:
        """Read a function, network or agent. On a bare environment, an SB3 model keeps its wrappers from training."""
        own = None if self.env.wrappers or self.takes else training_env(thing)
        if own is not None:
            with _frozen(own):
                as_read = read_callable(thing, own, hints, self.critic)
                policy = tabulate(as_read)
            if isinstance(policy, Policy) and policy.fits_a_table:
                policy.estimates = as_read.estimates and as_read.estimates.within(partial(_frozen, own))
                policy.unmeasured = as_read.unmeasured
                reading = policy.reading.adding("those wrappers are its own from training, frozen as they are now")
                return self._on_the_game_itself(policy.labelled(reading=reading))
        return self._under_these_rules_or_its_own(thing, hints)

    def _under_these_rules_or_its_own(self, thing: Any, hints: Hints) -> Policy:
        """Read a callable. An SB3 model that does not fit `env` is read under its training rules or the defaults."""
        read = partial(read_callable, thing, hints=hints, critic=self.critic)
        try:
            # A network has an input of one width. Any other function might take both forms, and fail for a bug.
            return self._in_either_form(read) if Backup(thing).holds_a_network() else read(self.env)
        except InputError:
            if not self.env.wrappers and (own := rules_of_model(thing, self.env)):
                with suppress(InputError):
                    return self._on_the_game_itself(read_callable(thing, own, hints))
            raise

    def _in_either_form(self, read: Callable[[UserEnv], Policy]) -> Policy:
        """Read a table or a network by the game's observation or, if it does not fit, by that of the `other_form`."""
        try:
            return read(self.env)
        except InputError:
            if not self.env.wrappers and (other := self.env.game.other_form):
                with suppress(InputError), warnings.catch_warnings(action="ignore"):  # this game has given them
                    as_read = read(UserEnv(other.name, **other.options()))
                    policy = tabulate_or_refuse(as_read)
                    policy = policy.labelled(reading=policy.reading.adding("only the game's other observation fits it"))
                    policy.estimates, policy.unmeasured = as_read.estimates, as_read.unmeasured
                    policy.assumed_q_values = as_read.assumed_q_values
                    return self._on_the_game_itself(policy)
            raise

    def _path(self, path: Path, hints: Hints) -> Policy:
        """Read a run folder, policy file, chart, saved Q-table or SB3 zip, telling them apart by their contents."""
        if not os.path.exists(path):
            hint = "" if path.suffix or len(path.parts) > 1 else f": {suggestion(path, named_policies.names())}"
            raise InputError(f"{str(path)!r} is not a built-in policy, a run folder or a file{hint}")
        if RunFolder(path).is_run:
            return self._on_the_game_itself(self._run(path))
        if runs := runs_in(path):
            advice = "name one of them, or give the folder to compare or report"
            raise InputError(f"{path} holds {len(runs)} runs: {advice}")
        members = _members_of(path)
        if any(member.endswith(".npy") for member in members):
            return self._on_the_game_itself(read_policy(path))
        if "policy.pth" in members:
            if not self.trusts_zips:
                raise InputError(f"{path} is an SB3 model, and loading one can run code: {_SAVE_IT}")
            return self._under_these_rules_or_its_own(sb3.load_model(path), hints)
        return self._in_either_form(partial(self._users_file, path, hints))

    def _users_file(self, path: Path, hints: Hints, env: UserEnv) -> Policy:
        """Read a strategy chart or a saved Q-table, for `env`."""
        found = read_file(path, env.game, self.legend)
        if isinstance(found, Policy):
            return self._on_the_game_itself(found.labelled(reading=Reading("a strategy chart", "a hand", "a move")))
        policy = read_table(found.content, str(path), env, hints.over(found.fields, found.gives), found.evidence)
        policy.notes.append(f"{path} is read as {policy.reading.clauses()}")
        return policy

    def _run(self, folder: Path) -> Policy:
        run = RunFolder(folder)
        settings = run.read_settings()
        if (folder / POLICY).exists():
            policy = read_policy(folder / POLICY)
        elif (folder / MODEL).exists():
            rules = run.rules
            game = make_env(settings["game"], **rules).game
            policy = sb3.load_run_model(folder / MODEL, game, settings["algo"], settings["settings"].get("hidden"))
            if isinstance(game, Betting) and rules.get("play") is not None:
                play = read_frozen(rules["play"], game.with_option("bets_only", False))
                policy = with_bets(policy, play, policy.name)
        else:
            how = for_the_caller("twentyone.resume", f"twentyone train --resume --out {folder}")
            raise InputError(f"the run {folder} has no policy yet: finish it with {how}")
        policy.estimates = run.estimates(policy.game)
        reading = Reading(f"the policy of a {settings['algo']} run", gives="its probabilities")
        here = self.env.bare.other_players
        trained_with = make_env(settings["game"], **run.rules).other_players if here else {}
        unlike = [f"{option}={names}" for option, names in trained_with.items() if here.get(option, names) != names]
        return policy.labelled(str(folder), reading.made_also_for(", ".join(unlike)))


def read_for(
    thing: PolicyLike, env: EnvLike | Game, takes: Takes, gives: str | None, legend: Legend, asking: Asking = ASK_ONCE
) -> Policy:
    """Read `thing` as a policy for an environment or a `Game`, ignoring any time limit."""
    if not isinstance(env, Game):
        return Reader(UserEnv(env).without_time_limit(), takes, gives, legend, asking=asking).read(thing)
    # An environment reads its opponents as it is being made, so the default ones must do without one.
    if isinstance(thing, str) and named_policies.is_built_in(thing):
        return named_policies.built_in(thing, env)
    if isinstance(thing, Policy):
        return adapt(thing, env)
    with warnings.catch_warnings(action="ignore"):  # the game has given them once
        return adapt(read_for(thing, UserEnv(env.name, **env.options()).bare, takes, gives, legend, asking), env)


def read_frozen(
    thing: PolicyLike, env: EnvLike | Game, *, legend: Legend = None, takes: Takes = None, gives: str | None = None
) -> Policy:
    """Convert an agent to a policy, frozen as a table if it fits one, as opponents, files and figures need."""
    return tabulate_or_refuse(read_for(thing, env, takes, gives, legend))


@contextmanager
def _frozen(env: UserEnv) -> Iterator[None]:
    """Freeze the statistics of any observation normalisers in `env`, until the context ends."""
    with Backup(env=env.layers):
        for wrapper in env.wrappers:
            if flag := updating_flag(wrapper):
                setattr(wrapper, flag, False)
        yield


def _members_of(path: Path) -> list[str]:
    """Return the names in a zip archive, or no names for any other file. A pickle is refused."""
    if not path.is_file():
        return []
    with path.open("rb") as file:
        opening = file.read(2)
    if opening[:1] == b"\x80":
        raise InputError(f"{path} is a pickle, which is never loaded: {_SAVE_IT}")
    if opening != b"PK":
        return []
    limit = CHART_LIMIT if path.suffix.lower() == ".xlsx" else POLICY_LIMIT
    return zip_names(read_bytes(path, limit), path, limit)
