"""Reading callables: their forms, their wrappers, their memory and chance, and leaving them as they were."""

import random
from collections import defaultdict
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, MATCH, PLAIN, SHOE, STATES, TWENTY_ONE, Z, error_of, hits, plain_value, slow

import twentyone
from twentyone import InputError


def is_plain(agent, env=CLASSIC, **keywords):
    result = twentyone.evaluate(agent, env, **keywords)
    return result.method == "exact" and result.value == pytest.approx(plain_value(env), abs=1e-9)


def is_near(result, value):
    return result.method == "simulated" and abs(result.value - value) < Z * error_of(result)


def q_array():
    q = np.zeros((32, 11, 2, 2))
    for state, action in PLAIN.items():
        q[state][action] = 1
    return q


class TutorialAgent:
    def __init__(self, env, epsilon):
        self.env, self.epsilon = env, epsilon
        self.q_values = defaultdict(lambda: np.zeros(2), {state: np.eye(2)[PLAIN[state]] for state in STATES[10:]})
        self.q_values.update({state: np.eye(2)[1] for state in STATES[:10]})

    def get_action(self, obs):
        if np.random.random() < self.epsilon:  # noqa: NPY002
            return self.env.action_space.sample()
        return int(np.argmax(self.q_values[obs]))


class Predicts:
    def predict(self, observation, deterministic=False):
        return (hits(*observation[:3]) if deterministic else random.randrange(2)), None


class Acts:
    def act(self, observation, action_mask):
        return hits(*observation[:3]) * int(action_mask[1]), -0.7


Q = q_array()
TEXT_KEYS = {str(state): action for state, action in PLAIN.items()}
FORMS = {
    "a look-up of tuple()": lambda seen: PLAIN.get(tuple(seen), 0),
    "a look-up with a rule to fall back on": lambda seen: PLAIN.get(tuple(seen), int(seen[0] < 17)),
    "a look-up by text": lambda seen: TEXT_KEYS.get(str(tuple(map(int, seen))), 0),
    "an index into an array": lambda seen: Q[seen].argmax(),
    "other names": lambda soft, myTotal, up_card: hits(myTotal, up_card, soft),
    "one unknown name": lambda dealer, hand, usable_ace: hits(hand, dealer, usable_ace),
    "an optional Ace": lambda total, upcard, usable_ace=False: hits(total, upcard, usable_ace),
    "words": lambda seen: "Hit" if hits(*seen[:3]) else "stand",
    "probabilities by name": lambda seen: {"hit": 1.0} if hits(*seen[:3]) else {"stick": 1.0},
    "a tuple of probabilities": lambda seen: (1 - hits(*seen[:3]), hits(*seen[:3])),
    "with info": lambda seen, info: hits(*seen[:3]) * info["action_mask"][1],
    "predict": Predicts(),
    "act, with a log-probability": Acts(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("env_id", [CLASSIC, BLACKJACK])
def test_forms(form, env_id):
    assert is_plain(FORMS[form], env_id)


def test_takes_and_gives_settle_it():
    def values(seen):
        return Q[seen[1], seen[0], seen[2]] - 3

    with pytest.raises(InputError, match='gives="q_values" or gives="logits"'):
        twentyone.evaluate(values, CLASSIC, takes="dealer_upcard,total,usable_ace")
    assert is_plain(values, BLACKJACK, takes=("dealer_upcard", "total", "usable_ace"), gives="q_values")
    assert is_plain(lambda batch: Q[tuple(batch.T)], takes="batch", gives="q_values")
    assert is_plain(lambda x: hits(x[:32].argmax(), x[32:43].argmax(), x[43:].argmax()), takes="one_hot")
    odds = twentyone.evaluate(lambda seen: [0, np.log(3)], CLASSIC, gives="logits")
    assert odds.value == pytest.approx(twentyone.evaluate(lambda seen: [0.25, 0.75], CLASSIC).value)
    assert "softmax" in odds.read_as and odds.to_dict()["read_as"] == odds.read_as


class TwoMethods:
    def predict(self, seen): ...
    def act(self, seen): ...


@pytest.mark.parametrize(
    ("agent", "keywords", "message"),
    [
        (lambda d, p, a: 0, {}, "parameters d, p, a.*takes="),
        (lambda total, upcard, can_double, rng: 0, {}, "can_double.*takes="),
        (lambda seen: int(seen[0] < 5 + len(seen)), {}, 'plays differently: say takes="observation" or'),
        (TwoMethods(), {}, "predict and act.*agent.act"),
        (TwoMethods, {}, "is a class"),
        ("dealer", {"takes": "totl"}, "did you mean 'total'"),
        ("dealer", {"gives": "logit"}, "did you mean 'logits'"),
    ],
)
def test_what_could_mean_two_things_is_refused(agent, keywords, message):
    with pytest.raises(InputError, match=message):
        twentyone.evaluate(agent, BLACKJACK, **keywords)


def test_an_agent_that_asks_its_environment_for_masks():
    env = gym.make(BLACKJACK)

    def doubles(seen):
        return 2 if seen[0] == 11 and env.unwrapped.action_masks()[2] else hits(*seen[:3])

    wanted = twentyone.evaluate(lambda seen: 2 if seen[0] == 11 and seen[3] and not seen[6] else hits(*seen[:3]))
    result = twentyone.evaluate(doubles, env)
    assert (result.method, result.value) == ("exact", pytest.approx(wanted.value))
    with pytest.raises(InputError, match="its own environment for masks"):
        twentyone.evaluate(doubles, BLACKJACK)


# Wrappers


class Swapped(gym.Wrapper):
    """Written without the help of ObservationWrapper or ActionWrapper."""

    def reset(self, **arguments):
        (total, upcard, ace), info = self.env.reset(**arguments)
        return (upcard, total, ace), info

    def step(self, action):
        (total, upcard, ace), reward, *rest = self.env.step(1 - action)
        return (upcard, total, ace), 10 * reward, *rest


def numbered(env):
    return gym.wrappers.TransformObservation(env, lambda s: s[1] * 64 + s[0] * 2 + s[2], gym.spaces.Discrete(704))


@pytest.mark.parametrize("env_id", [CLASSIC, "Blackjack-v1"])
def test_functions_and_tables_play_through_wrappers(env_id):
    env = Swapped(gym.make(env_id))
    assert is_plain(lambda seen: 1 - hits(seen[1], seen[0], seen[2]), env)
    assert is_plain({(u, t, s): 1 - action for (t, u, s), action in PLAIN.items()}, env)
    assert is_plain({state: ["stand", "hit"][action] for state, action in PLAIN.items()}, env)
    assert is_plain(Q.swapaxes(0, 1).reshape(704, 2), numbered(gym.make(env_id)))
    assert is_plain(PLAIN, gym.wrappers.FlattenObservation(gym.make(env_id)))
    dealer = twentyone.evaluate("dealer", env)
    assert dealer.value == twentyone.evaluate("dealer", CLASSIC).value
    assert "not through Swapped" in dealer.read_as and "own rewards" in dealer.read_as


def test_a_dict_observation_and_a_continuous_action():
    env = gym.make(BLACKJACK)
    space = gym.spaces.Dict(seen=env.observation_space, legal=gym.spaces.MultiBinary(6))
    shown = gym.wrappers.TransformObservation(env, lambda seen: {"seen": seen, "legal": env.action_masks()}, space)
    wrapped = gym.wrappers.TransformAction(shown, lambda action: int(action[0] > 0), gym.spaces.Box(-1, 1))
    assert is_plain(lambda x: np.array([hits(*x["seen"][:3]) * x["legal"][1] - 0.5]), wrapped)


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_vector_wrappers(mode):
    envs = gym.wrappers.vector.FlattenObservation(gym.make_vec(CLASSIC, 3, vectorization_mode=mode))
    assert is_plain(lambda x: Q[x[:, :32].argmax(1), x[:, 32:43].argmax(1), x[:, 43:].argmax(1)].argmax(1), envs)


def normalised():
    env = gym.wrappers.NormalizeObservation(gym.wrappers.FlattenObservation(gym.make(CLASSIC)))
    for seed in range(300):
        env.reset(seed=seed)
    return env


def test_a_normaliser_is_exact_once_frozen_and_never_changed():
    env = normalised()
    before = deepcopy(vars(env.obs_rms))

    def agent(x):
        one_hot = x * np.sqrt(env.obs_rms.var + env.epsilon) + env.obs_rms.mean
        return hits(one_hot[:32].argmax(), one_hot[32:43].argmax(), one_hot[43:].argmax())

    moving = twentyone.evaluate(agent, env, simulate=2000)
    assert is_near(moving, plain_value(CLASSIC)) and "update_running_mean=False" in moving.read_as
    np.testing.assert_equal(vars(env.obs_rms), before)
    env.update_running_mean = False
    assert is_plain(agent, env)


class StartsOn20(gym.Wrapper):
    def reset(self, **arguments):
        return self.env.reset(options={"hand": "10 10", "upcard": "6"})


def test_wrappers_with_memory_or_a_hand_in_the_game_are_played_for_real(budget):
    stacked = gym.wrappers.FrameStackObservation(gym.wrappers.FlattenObservation(gym.make(CLASSIC)), 2)
    hits_once = twentyone.evaluate(lambda frames: int((frames[0] == frames[1]).all()), stacked, simulate=budget(4000))
    assert hits_once.method == "simulated" and "FrameStackObservation remembers" in hits_once.read_as
    twenty = twentyone.evaluate(lambda seen: 0, StartsOn20(gym.make(CLASSIC)), simulate=budget(4000))
    assert is_near(twenty, 0.70396)  # standing on 20 against a 6, from the reference tables
    for agent in (lambda seen: 1, "stick-22"):  # one card, and then the time is up
        cut = twentyone.evaluate(agent, gym.make(CLASSIC, max_episode_steps=1), simulate=budget(4000))
        mdp = twentyone.mdp(CLASSIC)
        assert is_near(cut, mdp.initial_state_distrib @ mdp.rewards[:, 1])
        assert cut.returns.mean == pytest.approx(-cut.rates["bust"])
    assert is_plain(lambda seen: hits(*seen), gym.make(CLASSIC, max_episode_steps=100))


def test_an_agent_that_looks_at_the_cards_is_played_for_real():
    env = gym.make("Blackjack-v1")
    result = twentyone.evaluate(lambda seen: int(len(env.unwrapped.player) < 3 and seen[0] < 17), env, simulate=500)
    assert result.method == "simulated" and "looks at the cards" in result.read_as


# Memory and chance


def test_the_tutorials_agent_is_exact_only_without_exploration(budget):
    env, rounds = gym.make(CLASSIC), budget(20_000)
    tolerance = 2**0.5 / rounds**0.5  # 0.01 in full
    assert is_plain(TutorialAgent(env, 0.0), BLACKJACK)
    assert twentyone.evaluate(TutorialAgent(env, 0.002), env, simulate=100).method == "simulated"
    result = twentyone.evaluate(TutorialAgent(env, 0.5), env, simulate=rounds)
    mixed = twentyone.evaluate({state: 0.25 + 0.5 * np.eye(2)[action] for state, action in PLAIN.items()}, env)
    assert is_near(result, mixed.value)
    assert result.agreement == pytest.approx(mixed.agreement, abs=2 * tolerance)
    assert sum(mistake.cost for mistake in result.mistakes) == pytest.approx(result.regret, abs=1e-12)
    assert sum(mistake.cost for mistake in result.mistakes[:-1]) == pytest.approx(mixed.regret, abs=tolerance)


def test_the_same_seed_plays_an_agent_of_chance_the_same_way():
    values = [twentyone.evaluate(lambda seen: random.randrange(2), simulate=300, seed=seed).value for seed in (1, 1, 2)]
    assert values[0] == values[1] != values[2]


class HitsOnce:
    def __init__(self):
        self.has_hit = False

    def reset(self):
        self.has_hit = False

    def act(self, seen):
        action, self.has_hit = int(seen[0] < 17 and not self.has_hit), self.has_hit or seen[0] < 17
        return action


def test_an_agent_with_memory_is_reset_for_each_episode():
    agent = HitsOnce()
    result = twentyone.evaluate(agent, TWENTY_ONE, decks=None)
    assert is_near(result, twentyone.evaluate(lambda seen: seen[0] < 17 and seen[3] == 2, TWENTY_ONE, decks=None).value)
    assert "reset() is called" in result.read_as


def test_a_reset_that_wipes_what_was_learned_is_not_called():
    class Learner(TutorialAgent):
        def reset(self):
            self.q_values = defaultdict(lambda: np.zeros(2))

    result = twentyone.evaluate(Learner(gym.make(CLASSIC), 0.01), CLASSIC, simulate=5000)
    assert is_near(result, plain_value(CLASSIC)) and "never called" in result.read_as


def test_state_that_is_passed_back_in_is_memory():
    result = twentyone.evaluate(lambda seen, state=None: (int(state is None), "has hit"), CLASSIC, simulate=500)
    assert "carries a memory" in result.read_as and 0.2 < result.rates["bust"] < 0.6


@pytest.mark.parametrize("env_id", [CLASSIC, slow(SHOE), MATCH])
def test_a_counter_in_a_closure_is_no_table_unless_it_only_counts(env_id):
    calls = 0

    def tires(seen):
        nonlocal calls
        calls += 1
        return int(seen[0] < (17 if calls % 7 else 12))

    result = twentyone.evaluate(tires, env_id, simulate=500)
    assert "played for real" in str(result) and "counter" in str(result)
    for use in (twentyone.as_policy, lambda agent, env: twentyone.save_policy(agent, "never.npz", env)):
        with pytest.raises(InputError, match="is no table, because it gives different answers"):
            use(tires, env_id)
    if env_id == CLASSIC:
        log = []
        assert is_plain(lambda seen: log.append(seen) or hits(*seen))


def test_an_opponent_of_chance_is_refused():
    with pytest.raises(InputError, match="is no table"):
        gym.make(TWENTY_ONE, opponents=lambda seen: random.randrange(2))


def test_compare_and_report_take_an_agent_that_is_no_table(tmp_path):
    from twentyone.evaluations.reports.report import write_report

    ranking = write_report({"coin": lambda seen: random.randrange(2), "best": "optimal"}, tmp_path / "r.html", CLASSIC)
    assert [result.method for result in ranking] == ["exact", "simulated"]
    low, high = ranking.gap_intervals[1]
    assert low - 0.02 < twentyone.evaluate("random", CLASSIC).regret < high + 0.02
    assert "played for real" in (tmp_path / "r.html").read_text()


# What scoring leaves behind


def test_the_environment_goes_on_as_if_nothing_had_happened():
    def make():
        env = gym.wrappers.RecordEpisodeStatistics(Swapped(gym.make(CLASSIC, render_mode="ansi")))
        env.reset(seed=5, options={"hand": "2 3", "upcard": "4"})
        return env

    scored, left_alone = make(), make()
    twentyone.evaluate(lambda seen: 1, scored)
    twentyone.evaluate(lambda seen: random.randrange(2), scored, simulate=100)
    assert scored.episode_count == 0 and scored.render() == left_alone.render()
    assert scored.step(0)[:3] == left_alone.step(0)[:3]
    assert scored.reset()[0] == left_alone.reset()[0]


def test_the_agent_and_the_global_generators_are_left_as_they_were():
    agent = TutorialAgent(gym.make(CLASSIC), 0.3)
    del agent.q_values[16, 10, 0]
    np.random.seed(3)  # noqa: NPY002
    twentyone.evaluate(agent, BLACKJACK, simulate=100)
    assert len(agent.q_values) == len(STATES) - 1
    assert np.random.random() == np.random.RandomState(3).random()  # noqa: NPY002


def test_a_policy_follows_its_function_and_a_snapshot_does_not():
    limit = [12]
    policies = [twentyone.as_policy(lambda seen: seen[0] < limit[0], CLASSIC)]
    policies += [twentyone.Policy(policies[0].game, lambda batch: batch[:, 0] < limit[0]), policies[0].snapshot()]
    first = [twentyone.evaluate(policy, CLASSIC) for policy in policies]
    limit[0] = 17
    twelve, seventeen = (twentyone.evaluate(name, CLASSIC).value for name in ("stick-12", "stick-17"))
    assert [twentyone.evaluate(policy, CLASSIC).value for policy in policies] == [seventeen, seventeen, twelve]
    assert twentyone.evaluate(first[0].policy, CLASSIC).value == twelve


def test_fields_with_defaults_are_given_too():
    def agent(total, upcard=10, soft=False):
        return hits(total, upcard, soft)

    assert is_plain(agent)


@pytest.mark.parametrize("agent", [lambda q, state: q[state].argmax(), lambda obs, epsilon: 0])
def test_a_parameter_that_only_the_user_can_fill_is_named(agent):
    with pytest.raises(InputError, match=r"has the parameters .*functools\.partial"):
        twentyone.evaluate(agent, CLASSIC)


def test_a_textbook_agent_that_explores_still_finds_its_keys_in_the_full_game(budget):
    env, epsilon = gym.make("Blackjack-v1"), 0.1
    game = twentyone.as_policy("dealer", BLACKJACK).game
    moves = np.eye(len(game.actions))

    def explores(batch):
        return (1 - epsilon) * moves[[hits(*seen[:3]) for seen in batch.tolist()]] + epsilon * moves[:2].mean(axis=0)

    result, again = (
        twentyone.evaluate(TutorialAgent(env, epsilon), BLACKJACK, simulate=budget(6000)) for _ in range(2)
    )
    assert "keys of three parts" in result.read_as and result.value == again.value
    assert is_near(result, twentyone.evaluate(twentyone.Policy(game, explores), BLACKJACK).value)


ONLY_HITS = defaultdict(int, {state: 1 for state in STATES if PLAIN[state]})


class KeepsItInTheClass:
    table, calls = ONLY_HITS, 0

    def act(self, seen):
        type(self).calls += 1
        return self.table[seen]


class AsksAnotherMethod:
    def act(self, seen):
        return self.best(seen)

    @staticmethod
    def best(seen):
        return ONLY_HITS[seen]


class HasSlots:
    __slots__ = ("calls", "table")

    def __init__(self):
        self.table, self.calls = ONLY_HITS, 0

    def act(self, seen):
        self.calls += 1
        return self.table[seen]


@pytest.mark.parametrize("agent", [ONLY_HITS.__getitem__, KeepsItInTheClass(), AsksAnotherMethod(), HasSlots()])
def test_a_defaultdict_gains_no_keys_wherever_it_is_kept(agent):
    before = dict(ONLY_HITS)
    assert is_plain(agent)
    assert dict(ONLY_HITS) == before


def test_a_wrapper_that_fails_is_named():
    class OldReset(gym.Wrapper):
        def reset(self, **arguments):
            return self.env.reset(**arguments)[0]

    with pytest.raises(InputError, match=r"reset\(\) fails under OldReset"):
        twentyone.evaluate(lambda seen: hits(*seen), OldReset(gym.make(CLASSIC)))


def test_an_agent_that_fails_only_from_other_seats_is_scored_with_a_note():
    env = gym.make(TWENTY_ONE, decks=None, opponents="never-bust")
    possible = set(map(tuple, env.unwrapped.state_observations.tolist()))

    def agent(seen):
        assert tuple(seen) in possible
        return int(seen[0] < 17)

    result = twentyone.evaluate(agent, env)
    assert result.value == pytest.approx(twentyone.evaluate("stick-17", env).value)
    assert "only from other seats" in " ".join(result.notes)


def test_a_wrong_answer_is_reported_before_a_wrong_form_whatever_the_agent_is_called():
    def act_in_batch(seen):
        return 7 + 0 * seen.sum()  # a tuple, which is tried first, has no `sum`

    with pytest.raises(InputError, match="not an action"):
        twentyone.evaluate(act_in_batch, CLASSIC)
