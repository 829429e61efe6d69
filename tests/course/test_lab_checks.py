"""The labs' checks, on the solutions with one thing changed: slips, blind mutations, and other right answers."""

import ast
import copy
import re
import signal
from contextlib import suppress
from functools import cache

import pytest

from twentyone.course.__main__ import SOLUTIONS
from twentyone.course.checks import NotYet

HEAVY = re.compile(r"budget\(|casino|plot_|checks\.|print\(|^for |twentyone\.(save|evaluate|compare)|actor\b|eights")


@cache
def source(lab):
    return next(SOLUTIONS.glob(f"lab{lab}*.py")).read_text()


@cache
def definitions(lab):
    """The lab's names, without its training."""
    scope = {}
    for statement in ast.parse(source(lab)).body:
        if isinstance(statement, ast.FunctionDef | ast.Import | ast.ImportFrom) or not HEAVY.search(
            ast.unparse(statement)
        ):
            with suppress(NameError):
                exec(ast.unparse(statement), scope)
    return scope


def exercises(text):
    """Each function that holds a solution, with the first check that follows it."""
    body, found = ast.parse(text).body, {}
    for place, one in enumerate(body):
        if isinstance(one, ast.FunctionDef) and "BEGIN SOLUTION" in ast.get_source_segment(text, one):
            found[one.name] = one, next(code for code in map(ast.unparse, body[place:]) if code.startswith("checks."))
    return found


def run_check(lab, function, check):
    scope = definitions(lab)
    before = scope[function.name]
    exec(ast.unparse(function), scope)
    try:
        exec(check, scope)
    finally:
        scope[function.name] = before


def check_with(lab, name, old, new):
    text = source(lab)
    start = text.index(f"def {name}(")
    assert old in text[start : text.index("END SOLUTION", start)]
    run_check(lab, *exercises(text[:start] + text[start:].replace(old, new, 1))[name])


MASKED = "torch.log_softmax(logits.masked_fill(~masks, -1e9), dim=1)"
FOLLOWS = "follows(own[next_state], other[next_state], legal, chosen)"
TWO_ACTIONS = "(np.eye(6)[actions] + np.eye(6)[1 - actions])"
SLIPS = [
    (1, "action_value", "values[next_state]", "0.9 * values[next_state]", "discount by 0.9"),
    (1, "action_value", "0.0 if terminated else ", "", "Nothing follows"),
    (1, "evaluate_policy", "values.copy()", "values", "after one sweep"),
    (1, "evaluate_policy", "np.abs(values - before)", "(values - before)", "size of each change"),
    (1, "value_iteration", "= max(q),", "= max(0, *q),", "below 0"),
    (1, "value_iteration", "in P[state]]", "in (0, 1)]", "only actions 0 and 1"),
    (1, "value_iteration", "in P[state]]", "in range(4)]", "KeyError"),
    (3, "mean_squared_errors", "play_round()", "play_round(anywhere=True)", "anywhere"),
    (7, "reinforce", "- probabilities[states]", f"- probabilities[states] * {TWO_ACTIONS}", "six actions"),
    (1, "value_iteration", "values.copy()", "values", "after one sweep"),
    (1, "value_iteration", "q.index(max(q))", "max(q)", "not its value"),
    (2, "play_round", "steps or first_action is None", "first_action is None", "at every step"),
    (2, "play_round", "first_action is None", "not first_action", "not the same as None"),
    (2, "play_round", "steps.append((state, action, reward))", "yield state, action, reward", "generator"),
    (2, "play_round", "(state, action, reward))", "(next_state, action, reward))", "not the next"),
    (2, "play_round", "reset(options=options)", "reset()", "pass `options`"),
    (2, "predict", "for steps in rounds:", "for i in range(len(rounds)):\n        steps = rounds[i]", "is a generator"),
    (2, "predict", "for steps in rounds:", "n = sum(1 for _ in rounds)\n    for steps in rounds:", "only once"),
    (2, "predict", "reversed(steps)", "steps", "backwards"),
    (2, "exploring_starts", "/ visits[state][action]", "/ visits[state].sum()", "not to the state"),
    (2, "exploring_starts", "reversed(steps)", "steps", "backwards"),
    (2, "exploring_starts", "int(rng.integers(2))", "None", "must be random"),
    (2, "exploring_starts", "argmax", "argmin", "greedily"),
    (2, "exploring_starts", "random_start(rng)", "None", "random state"),
    (3, "ratio", "product *=", "product =", "every step"),
    (3, "weighted", "np.where(weights > 0, weights, 1)", "weights", "0 by 0"),
    (3, "mean_squared_errors", "steps[-1][2]", "steps[0][2]", "first reward"),
    (3, "mean_squared_errors", "errors += ", "errors = ", "last run"),
    (3, "mean_squared_errors", "errors[0], errors[1]", "errors[1], errors[0]", "swapped"),
    (3, "update", "break", "pass", "Stop going back"),
    (3, "update", "weight /=", "weight *=", "You multiply"),
    (
        4,
        "double_q",
        "max(legal, key=own.__getitem__)",
        "max(range(len(legal)), key=lambda i: own[legal[i]])",
        "place in",
    ),
    (4, "double_q", "other[max(legal, key=own.", "own[max(legal, key=other.", "swapped"),
    (4, "q_learning", "own[action] for action in legal", "own[: len(legal)]", "the first few"),
    (4, "q_learning", "max(own[action] for action in legal)", "own[chosen]", "SARSA's target"),
    (4, "learn", FOLLOWS, "own[next_state][chosen]", "Your target is SARSA's"),
    (4, "learn", FOLLOWS, "max(own[next_state])", "not legal"),
    (4, "learn", "2 / (seen[state][action] + 1)", "1 / seen[state][action]", "plain mean"),
    (4, "learn", "reward if terminated else ", "", "reward alone"),
    (4, "learn", "own[next_state], other[next_state]", "other[next_state], own[next_state]", "row of `own` first"),
    (4, "forgetful", "0, 0)", ")", "do not drop"),
    (5, "masked_log_softmax", MASKED, "((p := logits.sigmoid() * masks) / p.sum(1, True) + 1e-20).log()", "sigmoid"),
    (5, "masked_log_softmax", "logits.masked_fill", "logits.softmax(1).masked_fill", "softmax twice"),
    (5, "masked_log_softmax", MASKED, "(x := logits.masked_fill(~masks, -1e9)) - x.exp().sum().log()", "whole batch"),
    (5, "masked_log_softmax", "logits.masked_fill(~masks, -1e9)", "logits * masks", "Multiplying"),
    (5, "masked_log_softmax", "dim=1", "dim=0", "each row"),
    (5, "masked_log_softmax", "~masks", "masks", "True means legal"),
    (5, "actor_critic_loss", "next_values.detach()", "next_values", "through next_values"),
    (5, "actor_critic_loss", "errors.detach()", "errors", "Detach the TD error"),
    (5, "actor_critic_loss", ".mean() - (", ".mean() + (", "minus sign"),
    (5, "half_width", "1.96", "2", "1.96 standard errors"),
    (6, "best_response", "twist > stick", "twist < stick", "worse move"),
    (6, "nash_conv", "best_response(policy)", "best_response(stick_17)", "respond to `stick_17`"),
    (6, "nash_conv", 'RULES["players"] * ', "", "not the sum"),
    (6, "add_to_average", "reach[seen] * new", "new", "by its reach"),
    (6, "add_to_average", "else chances", "else [0.5, 0.5]", "own move"),
    (7, "bias_and_variance", ", ddof=1", "", "ddof=1"),
    (7, "double_estimate", "nanargmax", "argmax", "NaN"),
    (7, "reinforce", "np.add.at(gradient, states, (", "gradient[states] += ((", "np.add.at"),
    (7, "reinforce", "gradient / rounds", "gradient / len(states)", "not of steps"),
]


@pytest.mark.parametrize(("lab", "name", "old", "new", "hint"), SLIPS)
def test_a_slip_is_named_in_its_own_exercise(lab, name, old, new, hint):
    with pytest.raises(NotYet, match=re.escape(hint)):
        check_with(lab, name, old, new)


@pytest.mark.parametrize(
    ("lab", "name", "old", "new"),
    [
        (1, "evaluate_policy", "reversed(P)", "range(len(P))"),
        (1, "value_iteration", "action_value(P, values,", "action_value(P, before,"),
        (1, "value_iteration", "return values, policy", "return list(values), list(policy)"),
        (2, "predict", "following += reward", "following = steps[-1][2]"),
        (2, "predict", "for steps in rounds:", "for steps in list(rounds):"),
        (2, "exploring_starts", "int(q[state].argmax())", "int(q[state][1] >= q[state][0])"),
        (2, "exploring_starts", "int(rng.integers(2))", "int(rng.random() < 0.5)"),
        (3, "weighted", "/ np.where(weights > 0, weights, 1)", "/ np.maximum(weights, 1e-12)"),
        (3, "mean_squared_errors", "steps[-1][2]", "sum(reward for *_, reward in steps)"),
        (3, "mean_squared_errors", "errors[0], errors[1]", "errors"),
        (3, "mean_squared_errors", "play_round()", "play_round(anywhere=False)"),
        (2, "exploring_starts", "    for _ in range(rounds)", "    env.reset(seed=1)\n    for _ in range(rounds)"),
        (
            5,
            "actor_critic_loss",
            "(errors**2).mean()",
            "torch.nn.functional.mse_loss(values, (errors + values).detach())",
        ),
        (3, "update", "/= behaviour(state, action)", "*= 2"),
        (4, "double_q", "max(legal, key=own.__getitem__)", "sorted(legal, key=lambda action: -own[action])[0]"),
        (4, "learn", "else reward + ", "else "),
        (5, "masked_log_softmax", MASKED, "(x := logits - 1e8 * ~masks) - x.logsumexp(-1, keepdim=True)"),
        (5, "actor_critic_loss", "~terminated *", "(1 - terminated.float()) *"),
        (5, "rounds_needed", "(1.96 * std / margin) ** 2", "int(np.ceil((1.959964 * std / margin) ** 2))"),
        (6, "best_response", "twist > stick", "twist >= stick + 1e-15"),
        (7, "reinforce", "np.add.at(gradient, states, (", "gradient += np.eye(len(gradient))[states].T @ (("),
    ],
)
def test_another_right_answer_passes(lab, name, old, new, capsys):
    check_with(lab, name, old, new)
    assert "Right:" in capsys.readouterr().out


def test_a_slip_that_is_not_known_gets_no_hint():
    with pytest.raises(NotYet, match=r"and got -?[\d.]+\.$"):
        check_with(4, "q_learning", "max(own[action] for action in legal)", "max(own[a] for a in legal) ** 3")


SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.Pow: ast.Mult}


def mutants(text, function):
    """The function with one arithmetic operator of its solution changed."""
    lines = text.splitlines()
    marks = [n for n in range(function.lineno, function.end_lineno + 1) if "SOLUTION" in lines[n]]
    for place, node in enumerate(ast.walk(function)):
        if (
            isinstance(node, ast.BinOp | ast.AugAssign)
            and type(node.op) in SWAPS
            and marks[0] < node.lineno <= marks[-1]
        ):
            mutant = copy.deepcopy(function)
            changed = list(ast.walk(mutant))[place]
            changed.op = SWAPS[type(node.op)]()
            yield ast.unparse(changed), mutant


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="a mutant may loop for ever")
@pytest.mark.parametrize("lab", range(1, 8))
@pytest.mark.slow
def test_every_change_of_an_operator_is_caught(lab):
    def give_up(*_):
        raise TimeoutError

    tried, passed, handler = 0, [], signal.signal(signal.SIGVTALRM, give_up)
    for function, check in exercises(source(lab)).values():
        run_check(lab, function, check)
        for change, mutant in mutants(source(lab), function):
            tried += 1
            signal.setitimer(signal.ITIMER_VIRTUAL, 2)
            with suppress(NotYet, TimeoutError):
                run_check(lab, mutant, check)
                passed.append(change)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, handler)
    assert tried >= 4
    assert set(passed) <= {"old - reach[seen] * new"}  # whose signs cancel in the average
