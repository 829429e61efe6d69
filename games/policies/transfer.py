"""Using a policy under other rules than it was made for."""

from functools import cached_property, partial

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ..game import Game
from ..protocols import AdaptsObservations, ObservationAdapter
from ..states import UNKNOWN
from .estimates import Unmeasured
from .policy import Batch, Policy, numbers_of_like_states, softmax

_FOR_OTHER_RULES = Unmeasured("its values are those of other rules: score it under the rules that it was made for")


def adapt(policy: Policy, game: Game) -> Policy:
    """Return `policy` converted to play `game`, or raise an `InputError` that says why it cannot be.

    Observation fields and actions are matched by name, and fields that the policy never saw are hidden from it. A
    built-in policy or a chart chooses among the actions that are legal in `game`, and so does any policy with a next
    best action. A hit-or-stick policy declines insurance, and a policy for one round makes the smallest bet.
    """
    source = policy.game
    if source == game:
        return policy
    if source.name not in (game.name, *game.simpler_games):
        raise InputError(f"{policy.name} is a policy for {source.name}, not for {game.name}")
    made_for = _other_options(source, game)
    if source.round.name != game.round.name:
        made_for = f"the {source.name} game ({source.describe_options()})"
    rules = game if game.name == source.name else game.round
    adapted = policy.remake(rules) if policy.remake and rules.name == source.name else policy
    clauses, doubt = [], ""
    if adapted.game != game:
        translation = _Translation(adapted, game)
        clauses, doubt, adapted = translation.clauses(), translation.doubt, translation.as_policy()
    if source == game.other_form and not doubt:  # it plays just as it did, so there is nothing to warn of
        reading = policy.reading.adding(f"it was made for {made_for}")
    else:
        reading = policy.reading.made_also_for(made_for)
    return adapted.labelled(policy.name, reading.adding(*clauses).doubting(doubt))


def _other_options(source: Game, game: Game) -> str:
    """Return the options of `source` that have another value in `game`, as in `decks=6, peek=True`."""
    here = game.options()
    return ", ".join(f"{key}={value}" for key, value in source.options().items() if here.get(key, value) != value)


class _Translation:
    """Converts observations of `game` to those of the policy's own game, the source, and its actions back."""

    def __init__(self, policy: Policy, game: Game) -> None:
        self.policy, self.source, self.game = policy, policy.game, game
        self.states = self.source.states(policy.ignores)
        is_the_same_game = self.source.round.name == game.round.name
        self.has_next_best = policy.has_next_best and is_the_same_game
        unread = policy.ignores
        if self.has_next_best:  # even an ignored field may decide which actions are legal
            unread -= set(self.source.round.fields) - self.source.ledger_fields
        self.fields_read = set(self.source.fields) - unread - self.source.hidden_fields
        names = (game.actions[0], *self.source.actions[1:])  # action 0 is the same move under any name
        self.action_map = np.array([[name == own for own in game.actions] for name in names], float)
        """A matrix with a 1 where an action of the source (row) is an action of `game` (column)."""
        self.adapters = [ObservationAdapter()]
        # A policy with no next best, such as a file of format 1, is adapted only if it cannot play otherwise.
        is_adapted = self.has_next_best or (is_the_same_game and self._mismatches(frozenset()))
        if is_adapted and isinstance(game.round, AdaptsObservations):
            self.adapters = game.round.observation_adapters(self.source.round)
        if problems := self._mismatches(self.adapters[0].fields):
            made_for, reasons = _other_options(self.source, game), "; ".join(problems)
            raise InputError(f"{policy.name} was made for {made_for} and does not fit these rules: {reasons}")

    def _mismatches(self, converted: frozenset[str]) -> list[str]:
        """Describe each field or action that keeps the policy from playing, apart from the `converted` fields."""
        source, game, problems = self.source, self.game, []
        for field, size in source.sizes.items():
            if field not in self.policy.ignores | converted and game.sizes.get(field) != size:
                here = f"{game.sizes[field]} here" if field in game.sizes else "is absent here"
                problems.append(f"{field} has {size} values there and {here}")
        if not source.ledger_fields <= self.policy.ignores:
            new_fields = game.ledger_fields - source.ledger_fields - converted
            problems += [f"{field} is new here" for field in sorted(new_fields)]
        if not self.has_next_best:
            problems += [f"there is no action {name!r} here" for name in source.actions[1:] if name not in game.actions]
        return problems

    def clauses(self) -> list[str]:
        """Return clauses that tell the user how the policy's observations and actions are changed to fit the game."""
        hidden = self.source.hidden_fields - self.game.hidden_fields
        if self.source.round.name == self.game.round.name:
            hidden |= set(self.game.round.fields) - set(self.source.fields)
        clauses = [adapter.how for adapter in self.adapters]
        if hidden:
            clauses.insert(0, f"it never saw {', '.join(sorted(hidden))}, so that is hidden from it")
        has_other_rules = self.source.round not in (self.game.round, self.game.round.other_form)
        if self.has_next_best and len(self.source.actions) > 2 and has_other_rules:
            if self.policy.logits is None:
                clauses.append("where its move is not allowed here, it takes its next best, if it has one")
            else:
                clauses.append("its softmax is taken again, over the moves that are legal here")
        return clauses

    @cached_property
    def doubt(self) -> str:
        """A warning that the policy's moves may depend on fields that are made up for it, or else the empty string."""
        made_up = ", ".join(sorted(self.adapters[0].made_up & self.fields_read))
        if not made_up or (self.source == self.game.other_form and self._plays_the_same()):
            return ""
        return f"may play by {made_up}, which are made up for it here, so its value may not be its usual one"

    def _plays_the_same(self) -> bool:
        """Return whether the policy keeps its move in every state, when that is converted to `game` and back."""
        source = self.source
        if not self.policy.fits_a_table or not isinstance(source, AdaptsObservations):
            return False
        table = self.policy.table
        seen = source.observation_adapters(self.game)[0].change(source.columns(table.states.observations))
        return np.allclose(table.played_at(self._to_source(self.game.rows(**seen))), table.played, rtol=0, atol=1e-12)

    def _to_source(self, observations: Array) -> Array:
        """Convert a batch of observations to those of the game that the policy was made for, the source.

        The conversions in `adapters` are tried in turn, until one gives a state that the source has. Failing that, a
        state is used that differs only in fields that the policy ignores, if there is one.
        """
        states, seen = self.states, self.game.columns(observations)
        shown = np.zeros((len(observations), len(self.source.fields)), np.int64)
        waiting = np.ones(len(observations), bool)
        for adapter in self.adapters:
            changed = adapter.change({field: column[waiting] for field, column in seen.items()})
            visible = (changed.keys() & self.source.fields) - self.source.hidden_fields
            shown[waiting] = self.source.rows(**{field: changed[field] for field in visible})
            if states is None or adapter is self.adapters[-1]:
                break
            waiting &= states.numbers(shown) == UNKNOWN
        shown[:, [field not in self.fields_read for field in self.source.fields]] = 0
        if states is not None:
            numbers = numbers_of_like_states(self.source, states, self.policy.ignores, shown)
            shown[numbers != UNKNOWN] = states.observations[numbers[numbers != UNKNOWN]]
        return shown

    def _is_source_step(self, observations: Array) -> Array:
        """Return whether the policy's own game has each observation's type of step. Other steps take action 0."""
        flags = [self.game.fields.index(flag) for flag in self.game.step_flags if flag not in self.source.fields]
        return np.asarray(~observations[:, flags].any(axis=1))

    def _probabilities(self, observations: Array) -> Array:
        probabilities, asked = np.zeros((len(observations), len(self.game.actions))), self._is_source_step(observations)
        probabilities[~asked, 0] = 1
        if asked.any():
            shown = self._to_source(observations[asked])
            own = self.policy(shown)
            if self.has_next_best:
                was_legal = self.source.masks(shown)
                is_legal = self.game.masks(observations[asked]) @ self.action_map.T > 0
                rows = (was_legal != is_legal).any(axis=1)
                if rows.any():
                    own[rows] = self._under_new_mask(own[rows], shown[rows], was_legal[rows], is_legal[rows])
            probabilities[asked] = own @ self.action_map
            probabilities[asked, 0] += own @ ~self.action_map.any(axis=1)  # an action that this game lacks
        return probabilities

    def _under_new_mask(self, own: Array, shown: Array, was_legal: Array, is_legal: Array) -> Array:
        """Return the policy's probabilities `own`, adjusted for the legal actions having changed.

        A softmax policy takes its softmax over the actions that are now legal. A greedy policy takes its best action
        that is now legal. Any other shares the probability of newly illegal actions among its remaining ones, in
        proportion, or takes its next best if none remains. A policy with no alternative at all keeps the illegal
        action.
        """
        kept = own * (is_legal | ~was_legal)
        has_others = kept.any(axis=1)
        allowed = own.copy()
        allowed[has_others] = kept[has_others] / kept[has_others].sum(axis=1, keepdims=True)

        preferences = self.policy.next_best(shown)
        there, here = (np.where(legal, preferences, -np.inf) for legal in (was_legal, is_legal))
        is_greedy = own[np.arange(len(own)), there.argmax(axis=1)] == 1
        takes_first_legal = (is_greedy | ~has_others) & (here > -np.inf).any(axis=1)
        allowed[takes_first_legal] = np.eye(own.shape[1])[here[takes_first_legal].argmax(axis=1)]

        if self.policy.logits is not None:
            logits = self.policy.logits(shown)
            logits = np.where(is_legal & ~np.isnan(logits), logits, -np.inf)
            has_any = np.isfinite(logits).any(axis=1)
            allowed[has_any] = softmax(logits[has_any])
        return allowed

    def _by_action(self, read: Batch, observations: Array) -> Array:
        """Return the preferences or logits that `read` gives, rearranged for the actions of `game`."""
        numbers = np.full((len(observations), len(self.game.actions)), -np.inf)
        own, here = np.nonzero(self.action_map)
        asked = self._is_source_step(observations) & self._knows(observations)
        if asked.any():
            numbers[np.ix_(asked, here)] = read(self._to_source(observations[asked]))[:, own]
        return numbers

    def _knows(self, observations: Array) -> Array:
        """Return whether the policy has an action for each observation.

        Like a saved policy file, the policy has actions only for states of its own game.
        """
        shown, known = self._to_source(observations), np.ones(len(observations), bool)
        if self.states is not None:
            known = self.states.numbers(shown) != UNKNOWN
        if self.policy.knows is not None and known.any():
            known[known] = self.policy.knows(shown[known])
        return np.asarray(known | ~self._is_source_step(observations))

    def as_policy(self) -> Policy:
        """Return the translated policy, which plays `game`."""
        policy, game = self.policy, self.game
        ignores = set(game.fields) - self.fields_read
        if self.has_next_best or self.adapters[0].fields & self.fields_read:  # any of the round's fields may matter
            ignores -= set(game.round.fields) - game.ledger_fields
        if self.fields_read & (self.adapters[0].fields - set(game.fields)):  # those are worked out from the others
            ignores -= self.adapters[0].fields
        adapted = Policy(game, self._probabilities, policy.name, ignores, self._knows, policy.notes)
        adapted.is_slow, adapted.is_documented = policy.is_slow, policy.is_documented
        adapted.preferences, adapted.has_next_best = partial(self._by_action, policy.next_best), policy.has_next_best
        adapted.logits = policy.logits and partial(self._by_action, policy.logits)
        adapted.unmeasured = _FOR_OTHER_RULES if policy.estimates else policy.unmeasured
        if self.source == game.other_form and not self.doubt:
            adapted.original = policy
        if policy.remake:
            adapted.remake = partial(adapt, policy)
        return adapted
