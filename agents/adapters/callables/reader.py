"""Reading a function, a torch module, or an agent with a method such as `predict` or `act`.

The evidence counts in this order: what the user says, the parameters' names, a model's own observation space,
and what the environment shows. Each form that the evidence allows is tried on a few hundred observations. Where two
work and play differently, and nothing favours either, the agent is refused.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....envs.common.card_env import CardEnv
from ....games.fields import FIRST_FIELDS
from ....games.policies.estimates import Estimates
from ....games.policies.reading import Reading
from ....games.protocols import Multiplayer
from ....games.synonyms import fields_of_parameters
from ...formats.q_tables.saved_table import renumbers
from .. import misreading
from ..input_output_hints import BATCHED, OBSERVATION, ONE_HOT, STATE, Hints
from ..object_graph import is_torch_module
from ..outputs import GIVES
from ..policies import AgentPolicy
from ..sample_observations import Probes
from ..save_restore import Backup, Watch
from ..verification import TOLERANCE
from ..wrappers.probing import NotTabular, fixed_observations
from ..wrappers.stack import UserEnv
from . import sb3_models
from .input_forms import (
    ARGUMENTS,
    ARRAY,
    AS_IT_IS,
    BATCH,
    BATCH_OF_ONE,
    TUPLE,
    CalledAgent,
    InputForm,
    WrongForm,
    WrongType,
)
from .methods import MEMORY, START, Caller
from .value_estimates import called_estimates, logits_of, q_estimates

_HAND_FIELDS = tuple(FIRST_FIELDS)
_TAKES_HAND = f'takes="{",".join(_HAND_FIELDS)}"'
_UPCARD_AND_ACE_AXES = (FIRST_FIELDS["dealer_upcard"], FIRST_FIELDS["usable_ace"])
_ASSUMED = "your own loop is assumed to give it the same input, with no scaling of its own"
_MANY_STATES, _MANY_FOR_A_NETWORK = 100_000, 5_000
"""The number of states past which it is worth finding whether an agent takes batches too."""
_BATCH_TOLERANCE = 1e-5
"""How closely the answers to a batch must match those given one by one, for batches to be used in their place."""
_ASKED_SINGLY = 5
"""How many observations are taken out of a batch, to see whether a network mixes a batch's rows."""


@dataclass(frozen=True)
class _Candidate:
    """An input format that works, with its `answers` to sample observations, or None if only a rollout can tell."""

    policy: AgentPolicy
    agent: CalledAgent
    answers: Array | None

    def differs_from(self, other: "_Candidate") -> bool:
        if self.answers is None or other.answers is None:
            return False
        return not np.allclose(self.answers, other.answers, atol=TOLERANCE)

    def repeats_answers(self, observations: Array) -> bool:
        """Return whether the agent's action probabilities at `observations` match its first ones, row for row."""
        return self.answers is None or np.allclose(self.policy(observations), self.answers, atol=TOLERANCE)


def read_callable(thing: object, env: UserEnv, hints: Hints, critic: object = None) -> AgentPolicy:
    """Return the policy of a function, torch module or agent on `env`, with an account of how it was read."""
    caller = Caller(thing)
    probes = Probes(env.bare, sees_everything=not hints.fields and len(caller.inputs) == 1)
    with Watch(caller.owner, caller.function, env=env.layers) as watch, caller.recording_writes():
        watch.seed_spaces(0)  # so that an agent that explores has the same luck in each form
        finder = _FormFinder(caller, env, hints, probes)
        candidate, evidence = finder.choose_form()
        finder.refuse_masks_from_another_env(candidate)
        finder.use_batches_if_slow(candidate)
        finder.drop_gradients_if_unused(candidate)
        impossible_states_note = finder.try_impossible_states(candidate)
        estimates = called_estimates(candidate.agent, env, critic, probes.hands)
    agent, policy = candidate.agent, candidate.policy
    policy.reading = _reading_of(agent, env, evidence)
    policy.logits, q_values = logits_of(agent, env), q_estimates(agent, env)
    if isinstance(estimates, Estimates):
        policy.estimates = estimates
    else:
        policy.unmeasured, policy.assumed_q_values = estimates, q_values.values if q_values else None
    agent.changes_itself = not agent.is_known_to_repeat_itself and watch.variables_changed()
    agent.changed_its_answers = agent.changes_itself and not candidate.repeats_answers(probes.hands)
    policy.reading = policy.reading.doubting(
        misreading.about_defaults(caller.defaults),
        misreading.about_enums(agent.first_answers, env.game.actions),
        misreading.CHANGES_ITSELF if agent.changes_itself else "",
        misreading.LEGEND_IS_NOT_USED if hints.legend and renumbers(hints.legend) else "",
        impossible_states_note,
    )
    if candidate.answers is not None:
        policy.reading = policy.reading.doubting(misreading.about_one_move(policy, probes.hands, candidate.answers))
        if q_values:
            too_large = misreading.about_large_values(policy, probes.hands, q_values.values(probes.hands))
            policy.reading = policy.reading.doubting(too_large)
    return policy


def _reading_of(agent: CalledAgent, env: UserEnv, evidence: str) -> Reading:
    """Return the description, for the user, of what a callable agent was found to take and return, and why."""
    caller = agent.caller
    extras = [extra for extra in caller.extras.values() if agent.is_recurrent or extra not in (MEMORY, START)]
    what = f"a model ({type(caller.owner).__name__})" if sb3_models.is_model(caller) else caller.what
    gives = GIVES[agent.gives] if agent.gives else "an action"
    return Reading(what, str(agent.form), gives).adding(
        evidence,
        'its outputs are taken for Q-values (say gives="logits" if it samples)' if agent.assumes_q_values else "",
        f"it is also given {' and '.join(extras)}" if extras else "",
        f"it keeps its default for {', '.join(caller.defaults)}" if caller.defaults else "",
        agent.about_other_moves(),
        "it is in eval mode" if is_torch_module(caller.owner) else "",
        f"it is not asked about {len(agent.impossible):,} states that cannot occur here" if agent.impossible else "",
        *env.evidence(goes_through=True),
        _ASSUMED,
    )


class _FormFinder:
    """Finds the input format that a callable takes, such as a tuple or a tensor, by trying each on sample states."""

    def __init__(self, caller: Caller, env: UserEnv, hints: Hints, probes: Probes) -> None:
        if STATE in hints.words:
            raise InputError('takes="state" is for tables: give the table itself, or call state_of in the function')
        self.caller, self.env, self.hints, self.game = caller, env, hints, env.game
        self.probes = probes
        self.failures: list[InputError] = []
        self.backup = Backup(caller.owner, caller.function, env=env.layers)

    def choose_form(self) -> tuple[_Candidate, str]:
        """Return the input format in which the agent takes its observation, and a phrase that says why."""
        hints = self.hints
        if hints.fields or ONE_HOT in hints.words:
            forms = self._forms(hints.fields or self.game.fields, ONE_HOT in hints.words)
            return self._first_of(forms), "takes= says so"
        if len(self.caller.inputs) > 1:
            return self._by_parameters()
        if sb3_models.is_model(self.caller):
            form = sb3_models.form_of(self.caller, self.env, self._shown())
            return self._first_of([form]), "its observation space says so"
        if OBSERVATION in hints.words:
            return self._first_of(self._forms(None)), "takes= says so"
        if self.caller.is_forward:
            return self._by_width()
        return self._observation_or_hand()

    def _forms(self, fields: tuple[str, ...] | None, one_hot: bool = False) -> list[InputForm]:
        """Return the input forms for `fields`, or for the environment's observation if None, the likeliest first."""
        if len(self.caller.inputs) > 1:
            return [InputForm(fields, ARGUMENTS)]
        if one_hot:
            single = [ARRAY]
        elif not fields:
            single = [AS_IT_IS, TUPLE, ARRAY]
        else:
            single = [ARGUMENTS, TUPLE, ARRAY] if len(fields) == 1 else [TUPLE, ARRAY]
        forms = [] if self.caller.is_forward else [InputForm(fields, packing, one_hot) for packing in (*single, BATCH)]
        if self.backup.holds_a_network():
            packings = (BATCH, AS_IT_IS, BATCH_OF_ONE)
            forms += [InputForm(fields, packing, one_hot, kind) for kind in ("float", "long") for packing in packings]
        if BATCHED in self.hints.words:
            return [form for form in forms if form.packing == BATCH]
        if OBSERVATION in self.hints.words:
            return [form for form in forms if form.packing != BATCH]
        return forms

    def _try(self, forms: Iterable[InputForm]) -> _Candidate | None:
        """Return the first input format in which the agent validly answers every sample observation, or None."""
        for form in forms:
            agent = CalledAgent(self.caller, self.env, form, self.hints.gives)
            reads_fields_only = form.fields and not self.caller.extras and self.env.passes_actions_on
            unread = set(self.game.fields) - set(form.fields or ()) if reads_fields_only else ()
            policy = AgentPolicy(agent, self.env, unread)
            agent.impossible = None if unread else self.probes.impossible
            try:
                return _Candidate(policy, agent, policy(self.probes.hands))
            except NotTabular:
                return _Candidate(policy, agent, None)
            except InputError as error:
                self.failures.append(error)
        return None

    def _first_of(self, forms: Iterable[InputForm]) -> _Candidate:
        return self._try(forms) or self._fail()

    def _fail(self) -> NoReturn:
        """Raise the most informative of the errors from the forms that were tried."""
        # A wrong answer says more than a failure to take some form of observation.
        wrong_answers = [error for error in self.failures if not isinstance(error, WrongForm)]
        # And from a network, a TypeError says only that it wanted its numbers in a tensor or an array.
        has_network = self.backup.holds_a_network()
        others = [error for error in self.failures if has_network and not isinstance(error, WrongType)]
        raise (wrong_answers or others or self.failures)[0]

    def _shown(self) -> Array | None:
        """Return the sample observations after the user's wrappers, or None if those work only in real play."""
        if not self.env.wrappers:
            return self.probes.hands
        with suppress(NotTabular), self.backup, fixed_observations(self.env) as fixed_env:
            return fixed_env.inputs_for(self.probes.hands).flattened()
        return None

    def _wrappers_change_observations(self) -> bool:
        return not np.array_equal(self._shown(), self.probes.hands)  # type: ignore[arg-type]

    def _ambiguous(self, one: _Candidate, other: _Candidate, settle: str) -> InputError:
        forms = f"{one.agent.form} or {other.agent.form}"
        return InputError(f"{self.caller.name} may take {forms}, and plays differently: say {settle}")

    def _by_parameters(self) -> tuple[_Candidate, str]:
        """Choose a function's several arguments: the fields that its parameters name, or the observation's parts."""
        inputs = self.caller.inputs
        fields, are_named = fields_of_parameters(inputs, self.game.fields)
        unpacked = self._try([InputForm(None, ARGUMENTS)]) if self._wrappers_change_observations() else None
        if unpacked and not are_named:
            return unpacked, "it has a parameter for each number that it is shown"
        if fields is None:
            raise InputError(
                f"{self.caller.name} has the parameters {', '.join(inputs)}, which do not all name fields: "
                f"say which fields they are, as in {_TAKES_HAND}, "
                "or give the others their values with functools.partial"
            )
        named = self._try([InputForm(fields, ARGUMENTS)]) or unpacked or self._fail()
        if unpacked and named.differs_from(unpacked):
            raise self._ambiguous(unpacked, named, f'takes="observation" or takes="{",".join(fields)}"')
        if not are_named:
            return named, "its parameters are taken in the environment's order"
        return named, f"its parameters are named {', '.join(inputs)}"

    def _by_width(self) -> tuple[_Candidate, str]:
        """Choose a network's input by the width that it takes: the observation, the fields, or their one-hot code."""
        if shown := self._try(self._forms(None)):
            return self._unbatched_if_rows_mix(shown), ""
        parts = [self.game.fields] if "dealer_upcard" in self.game.hidden_fields else [self.game.fields, _HAND_FIELDS]
        forms = [form for fields in parts for one_hot in (False, True) for form in self._forms(fields, one_hot)]
        return self._unbatched_if_rows_mix(self._first_of(forms)), "nothing else has the width that it takes"

    def _unbatched_if_rows_mix(self, candidate: _Candidate) -> _Candidate:
        """Fall back on single observations if a batch changes the network's answers, as `softmax(dim=0)` does."""
        if candidate.agent.form.packing != BATCH or candidate.answers is None:
            return candidate
        probes, in_the_batch = self.probes.hands[-_ASKED_SINGLY:], candidate.answers[-_ASKED_SINGLY:]
        with suppress(InputError):
            if np.allclose(candidate.policy.one_at_a_time(probes), in_the_batch, atol=TOLERANCE):
                return candidate
        return self._try([replace(candidate.agent.form, packing=AS_IT_IS)]) or candidate

    def _observation_or_hand(self) -> tuple[_Candidate, str]:
        """Choose the input of a one-argument function: the whole observation, or just total, upcard and usable Ace."""
        whole = self._try(self._forms(None))
        is_wrapped = self._wrappers_change_observations()
        if whole and (is_wrapped or self.game.fields == _HAND_FIELDS or not self._reads_only_the_hand(whole)):
            return whole, ""
        forms = self._forms(self.game.fields) if is_wrapped else []
        forms += self._forms(_HAND_FIELDS)
        if field := fields_of_parameters(self.caller.inputs, self.game.fields)[0]:
            forms.append(InputForm(field, ARGUMENTS))
        part = self._try(forms)
        if whole is None:
            return part or self._fail(), "it fails on the environment's own observation"
        if part is None or not part.differs_from(whole):
            return whole, ""
        # It reads no further than the third field, yet the others change its play: they make its look-ups miss.
        if any(map(_is_a_table_of_hands, self.backup.held)):
            return part, "the table that it holds has keys of three parts"
        if whole.answers is not None and (whole.answers == whole.answers[0]).all():
            return part, "it gives one answer to every whole observation"
        if not whole.repeats_answers(self.probes.hands):
            return whole, ""
        raise self._ambiguous(whole, part, f'takes="observation" or {_TAKES_HAND}')

    def _reads_only_the_hand(self, candidate: _Candidate) -> bool:
        """Return whether the agent's answers stay the same when all but the total, upcard and usable Ace change."""
        if candidate.answers is None:
            return False
        was_limited, candidate.agent.only_hits_or_sticks = candidate.agent.only_hits_or_sticks, False
        try:
            return candidate.repeats_answers(self.probes.with_other_details)
        except InputError:
            return False
        finally:
            candidate.agent.only_hits_or_sticks = was_limited

    def refuse_masks_from_another_env(self, candidate: _Candidate) -> None:
        """Refuse an agent that takes its masks from an environment that is not in play, since they would be stale."""
        others = [held for held in self.backup.held if isinstance(held, CardEnv) and held is not self.env.unwrapped]
        if not others or candidate.answers is None or candidate.agent.is_stock_network():
            return

        def answers(may_move: bool) -> bytes:
            with Backup(*candidate.agent.things, env=others):
                for other in others:
                    other._mask[1:] = may_move
                return candidate.policy(self.probes.hands).tobytes()

        if answers(True) == answers(True) != answers(False):  # an agent of chance may not even agree with itself
            raise InputError(f"{self.caller.name} asks its own environment for masks: score it on that environment")

    def use_batches_if_slow(self, candidate: _Candidate) -> None:
        """Switch the agent to batches if it has many states to answer for, and batches give the same answers."""
        states, form = self.game.states(candidate.policy.ignores), candidate.agent.form
        many = _MANY_FOR_A_NETWORK if self.backup.holds_a_network() else _MANY_STATES
        is_slow = states is None or len(states) > many
        if not is_slow or form.packing in (BATCH, ARGUMENTS) or candidate.answers is None:
            return
        questions = np.concatenate([self.probes.hands, self.probes.with_other_details])
        with suppress(InputError):
            one_by_one = candidate.policy(questions)
            candidate.agent.batch_form = replace(form, packing=BATCH)
            if np.allclose(candidate.policy(questions), one_by_one, atol=_BATCH_TOLERANCE):
                return
        candidate.agent.batch_form = None

    def drop_gradients_if_unused(self, candidate: _Candidate) -> None:
        """Call a user's own module under `torch.no_grad`, which is faster, if it then gives the same answers."""
        if not self.caller.is_forward or candidate.answers is None or candidate.agent.is_stock_network():
            return
        candidate.agent.needs_gradients = False
        with suppress(InputError):
            if candidate.repeats_answers(self.probes.hands):
                return
        candidate.agent.needs_gradients = True

    def try_impossible_states(self, candidate: _Candidate) -> str:
        """Check that the agent also answers in the states that cannot occur in this environment.

        NashConv needs them, since it puts the agent in every seat. If the agent fails there, return a warning.
        """
        impossible = candidate.agent.impossible
        if impossible is None or not isinstance(self.game, Multiplayer):
            return ""
        candidate.agent.impossible = None
        try:
            candidate.policy(impossible.observations)
        except NotTabular:
            pass
        except InputError:
            candidate.agent.impossible = impossible
            return misreading.FAILS_ELSEWHERE
        return ""


def _is_a_table_of_hands(thing: object) -> bool:
    """Return whether an object is an array or a dict that is indexed by total, upcard and usable Ace."""
    if isinstance(thing, np.ndarray):
        return bool(thing.shape[1:3] == _UPCARD_AND_ACE_AXES)
    return isinstance(thing, Mapping) and bool(thing) and all(map(_is_a_hand_key, thing))


def _is_a_hand_key(key: object) -> bool:
    """Return whether a dict's key is a state of three parts, alone or paired with an action."""
    return isinstance(key, tuple) and (len(key) == len(_HAND_FIELDS) or (len(key) == 2 and _is_a_hand_key(key[0])))
