"""What a result says of a policy is true of that policy."""

import collections
import csv
import enum
import functools
import io
import itertools
import threading
import time

import gymnasium as gym
import numpy as np
import pytest

import twentyone

HIT_UNDER_17 = -0.075852  # in the classic game
STATES = [(t, u, s) for t in range(4, 22) for u in range(1, 11) for s in (0, 1) if t >= 12 or not s]


def right_or_told(want, naming, *args, **options):
    """The true score, or else a refusal or a note that names what was in doubt."""
    try:
        result = twentyone.evaluate(*args, **options)
    except twentyone.InputError as error:
        assert naming in str(error)
    else:
        assert abs(result.value - want) < 1e-6 or any(naming in note for note in result.notes)


def test_policies_with_one_name_keep_their_own_rows():
    table = str(twentyone.compare_under([lambda o: o[0] < 17, lambda o: o[0] < 21], [{}], "classic").table())
    assert "-0.075852" in table and "-0.661033" in table


def test_a_policy_against_itself_gains_nothing():
    logits = np.zeros((32, 11, 2, 2))
    logits[:17, ..., 1] = logits[17:, ..., 0] = 1
    result = twentyone.evaluate(logits, "classic", gives="logits", against=logits)
    assert sum(abs(difference.gain) for difference in result.differences) < 1e-12


def test_a_run_is_scored_under_its_own_rules_or_says_not(tmp_path):
    run = twentyone.train("classic", steps=2000, rules={"sab": False, "natural": True}, out=tmp_path / "run")
    assert twentyone.evaluate(run).value == pytest.approx(run.result["value"]) or twentyone.evaluate(run).notes
    assert any("natural" in note for note in twentyone.evaluate(run, "classic").notes)


@pytest.mark.parametrize("name", ["legal_actions", "valid_mask", "whatever"])
def test_an_optional_parameter_is_never_passed_over_in_silence(name):
    scope = {}
    exec(f"def act(obs, {name}=None): return 2 if obs[0] in (10, 11) else int(obs[0] < 17)", scope)
    try:
        result = twentyone.evaluate(scope["act"])
    except twentyone.InputError as error:
        assert name in str(error)
    else:
        assert name in result.read_as


def test_an_enum_whose_names_and_numbers_disagree():
    move = enum.IntEnum("Move", {"HIT": 0, "STAND": 1})
    right_or_told(HIT_UNDER_17, "HIT", lambda o: move.HIT if o[0] < 17 else move.STAND, "classic")


def test_a_legend_holds_for_a_dict_as_for_its_file():
    table = {state: [1.0, -1.0] if state[0] < 17 else [-1.0, 1.0] for state in STATES}
    assert twentyone.evaluate(table, "classic", legend={"0": "hit", "1": "stand"}).value == pytest.approx(
        HIT_UNDER_17, abs=1e-6
    )


def test_704_rows_in_the_other_order():
    right_or_told(HIT_UNDER_17, "704", np.array([i % 32 < 17 for i in range(704)], int), "classic")


def test_rows_that_were_never_learned_are_named():
    q = np.zeros((22, 11, 2, 2))
    q[12:17, ..., 1] = q[17:, ..., 0] = 1
    result = twentyone.evaluate(q, "classic")
    assert result.missing_states or result.notes


def test_a_bare_network_is_not_said_to_be_confirmed():
    torch = pytest.importorskip("torch")
    net = torch.nn.Linear(3, 2)  # its loop divides the total by 32, and it then hits under 17
    net.weight.data, net.bias.data = torch.tensor([[1.0, 0, 0], [0, 0, 0]]), torch.tensor([0, 16.5 / 32])
    result = twentyone.evaluate(net, "classic")
    assert "bore this out" not in result.read_as and result.notes


def test_an_agent_that_draws_random_numbers_is_not_plainly_exact():
    rng = np.random.default_rng(0)
    result = twentyone.evaluate(lambda o: int(rng.integers(2) if rng.random() < 1e-7 else o[0] < 17), "classic")
    assert result.method == "simulated" or "random" in " ".join([result.read_as, *result.notes])


def test_an_opponent_says_how_it_was_read():
    logits = np.zeros((32, 11, 2, 2))
    logits[:17, ..., 1], logits[17:, ..., 0] = 1.5, 1.5
    try:
        result = twentyone.evaluate("dealer", gym.make("twentyone/TwentyOne-v0", opponents=logits))
    except twentyone.InputError as error:
        assert "gives" in str(error)
    else:
        assert "highest" in str(result)


def test_scoring_does_not_undo_what_the_user_did_meanwhile():
    class Agent:
        updates = 0

        def act(self, obs):
            return int(obs[0] < 17)

    agent, done, stop = Agent(), [], threading.Event()

    def learn():
        while not stop.is_set():
            agent.updates += 1
            done.append(1)
            time.sleep(0.001)

    thread = threading.Thread(target=learn)
    thread.start()
    try:
        twentyone.evaluate(agent, "classic")
    finally:
        stop.set()
        thread.join()
    assert agent.updates == len(done)


def test_most_means_most():
    """It sticks early only in a rare spot: as the dealer, against four or five cards."""
    env = gym.make("twentyone/TwentyOne-v0", decks=None)

    def policy(obs):
        return int(obs[0] < 17 and obs[-1] < 4)

    said = twentyone.evaluate(policy, env, takes="observation", against="dealer").against.sentences
    assert said and not any(sentence.startswith(("Sticking on most", "Sticking on hard")) for sentence in said)


def test_the_best_play_is_not_said_to_lose():
    said = twentyone.evaluate("optimal", against="dealer").against.sentences
    assert not [sentence for sentence in said if sentence.startswith("Splitting") and " loses " in sentence]


def test_a_curve_read_back_from_its_csv_can_be_plotted():
    from twentyone.evaluations.figures.plots import plot_curves

    plot_curves({"mine": list(csv.DictReader(io.StringIO("steps,regret\n10,0.1\n20,0.05\n")))})


def test_a_mixed_policy_under_other_rules_scores_as_its_file(tmp_path):
    env = gym.make("twentyone/Blackjack-v0")
    policy = twentyone.as_policy(5 * np.nan_to_num(twentyone.mdp(env).q_values()), env, gives="logits")
    saved = twentyone.save_policy(policy, tmp_path / "policy.npz", env)
    live, from_file = (twentyone.evaluate(one, "blackjack", double_on="none").value for one in (policy, saved))
    assert live == pytest.approx(from_file, abs=1e-9)


def test_a_policy_is_asked_only_about_states_that_can_occur():
    mdp = twentyone.mdp()
    best = np.nanargmax(mdp.q_values(), axis=1)
    assert twentyone.evaluate(lambda o: int(best[mdp.state_of(o)])).regret == pytest.approx(0, abs=1e-12)


def notes_of(agent, env="classic", **keywords):
    return " ".join(twentyone.evaluate(agent, env, **keywords).notes)


def test_a_plain_agent_raises_no_doubt():
    q = {state: [0.1, 0.2] if state[0] < 17 else [0.2, 0.1] for state in STATES}
    move = enum.IntEnum("Move", {"STICK": 0, "HIT": 1})
    for agent in (q, lambda o: move.HIT if o[0] < 17 else move.STICK, functools.partial(lambda o, n: o[0] < n, n=17)):
        assert notes_of(agent) == notes_of(agent, "blackjack") == ""


@pytest.mark.parametrize("kind", [enum.IntEnum, enum.Enum])
def test_an_enum_in_a_table(kind):
    move = kind("Move", {"HIT": 0, "STAND": 1})
    assert "Move.HIT = 0" in notes_of({state: move.HIT if state[0] < 17 else move.STAND for state in STATES})
    assert "Move.HIT = 0" in notes_of({(state, one): 0.01 * state[0] * one.value for state in STATES for one in move})


def test_a_method_left_at_its_default():
    class Agent:
        def act(self, obs, greedy=False):
            return int(obs[0] < (17 if greedy else 12))

    assert "default for greedy" in notes_of(Agent())


@pytest.mark.parametrize(
    ("hit", "stand", "legend"),
    [(0, 1, "0=hit,1=stand"), ("x", "o", {"x": "hit", "o": "stand"}), ({0: 1, 1: 0}, {0: 0, 1: 1}, {0: "H", 1: "S"})],
)
def test_a_legend_for_any_dict(hit, stand, legend):
    table = {state: hit if state[0] < 17 else stand for state in STATES}
    assert twentyone.evaluate(table, "classic", legend=legend).value == pytest.approx(HIT_UNDER_17, abs=1e-6)


def test_a_legend_is_never_passed_over_in_silence():
    with pytest.raises(twentyone.InputError, match="cannot be numbered anew"):
        twentyone.evaluate(np.zeros((32, 11, 2, 2)), "classic", legend="0=hit,1=stand")
    assert "legend is only for" in notes_of(lambda o: o[0] > 16, legend="0=hit,1=stand")


def test_the_remedy_for_704_rows_works():
    table = np.array([i % 32 < 17 for i in range(704)], int).reshape(2, 11, 32)
    result = twentyone.evaluate(table, "classic", takes="usable_ace,dealer_upcard,total")
    assert result.value == pytest.approx(HIT_UNDER_17, abs=1e-6)


def test_signs_of_a_wrong_input():
    assert "one move, hit" in notes_of(lambda o: o[0] / 32 < 17)
    assert "Q-value of 21" in notes_of(lambda o: [o[0], 16.5], gives="q_values")


def test_a_sampling_agent_is_told_of_logits():
    rng = np.random.default_rng(0)
    assert 'gives="logits"' in notes_of(lambda o: rng.integers(2), simulate=100)


def test_exactness_does_not_depend_on_the_clock(monkeypatch):
    def questions():
        asked = []
        twentyone.as_policy(lambda o: asked.append(1) or o[0] < 17, "classic")
        return len(asked)

    usual, seconds = questions(), itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(seconds))
    assert questions() == usual


def test_a_log_is_kept_and_the_note_says_so():
    log = []
    assert "counter or a log" in notes_of(lambda o: log.append(o) or o[0] < 17)
    assert set(log) == set(STATES)


def test_what_is_learned_in_a_defaultdict_meanwhile_is_kept():
    q = collections.defaultdict(lambda: np.zeros(2))

    def act(obs):
        q["learned meanwhile"][0] = 1
        return int(q[obs][0] or obs[0] < 17)

    twentyone.evaluate(act, "classic")
    assert list(q) == ["learned meanwhile"]


def test_a_memory_that_the_first_questions_fill_is_not_taken_for_a_table():
    class HitsFirst:
        is_first = True

        def reset(self):
            self.is_first = True

        def act(self, obs):
            was_first, self.is_first = self.is_first, False
            return int(was_first or obs[0] < 12)

    assert twentyone.evaluate(HitsFirst(), "classic", simulate=100).method == "simulated"


def test_modes_and_running_statistics_are_put_back():
    torch = pytest.importorskip("torch")
    norm, net = torch.nn.BatchNorm1d(1), torch.nn.Linear(3, 2)

    def act(obs):
        norm(torch.tensor([[1.0], [3.0]]))
        net.eval()
        return obs[0] < 17

    twentyone.evaluate(act, "classic")
    assert net.training and norm.running_mean.item() == norm.num_batches_tracked.item() == 0


@pytest.mark.parametrize("folder", ["/usr/lib/python3/dist-packages", "/venv/lib/site-packages"])
def test_a_librarys_globals_are_not_the_users(folder):
    scope = {"__name__": "library", "__file__": f"{folder}/library.py", "calls": []}
    exec("def act(obs): calls.append(1); return obs[0] < 17", scope)
    assert notes_of(scope["act"]) == ""


@pytest.mark.parametrize("agent", [object(), lambda q, state: 0, lambda o: None, {"a": "b"}])
def test_a_form_that_is_not_known_is_shown_the_function_that_would_do(agent):
    with pytest.raises(twentyone.InputError, match=r"def policy\(observation\):\n.*\n +return int\(action\)"):
        twentyone.evaluate(agent, "classic")
