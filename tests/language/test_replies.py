"""The default parser reads a move as models write it, and reads none where a reply has no single one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twentyone.envs.text.replies import read_reply

OPENING = ("stand", "hit", "double", "split", "surrender")
READ = {
    "hit": [
        *("hit", "HIT", " Hit.\n", "**Hit**", "_hit_", "`hit`", "## Hit!", '"hit"', "[Hit]", "H", "hit?", "Twist"),
        *("I'll hit.", "Hit me!", "hit<|im_end|>", "```\nhit\n```", "hit hit hit", "\u201cHit\u201d \U0001f0cf"),
        "<think>Stand? Double? No.</think>\nhit",
        "<THINK>stand</THINK>hit",
        "If I stand, I lose.</think> Hit",
        "[THINK]stand or double[/THINK]hit",
        "<answer>hit</answer><reasoning>I must not stand.</reasoning>",
        "I could stand or double. <answer>Hit</answer>",
        "I could stand. $\\boxed{\\text{hit}}$",
        '{"reason": "I cannot stand", "action": "hit"}',
        '<tool_call>{"name": "take_action", "arguments": {"action": "hit"}}</tool_call>',
        "To stand is weak.\n\n**Final answer:** hit",
        "To stand is weak.\n**Action**:\nHIT",
        "One might stand. The best move is to hit.",
        "Answer: stand. On reflection:\nFinal answer: hit",
        "Action: hit\nAlternative move: stand",
        "If I stand I lose to 17, and if I double I lose twice.\n\nHit",
        "**Hit**\n\nIf you stand on 12, you lose more often.",
        "Should I hit or stand? I will hit.",
        "**Hit.** The best move is to take a card.",
        "Don't stand, hit.",
        "I won\u2019t stand, I\u2019ll hit.",
        "I would hit rather than stand.",
        "I can't bust, so I hit.",
        "Hit, since the dealer stands on 17 and standing loses.",
    ],
    "stand": ["stand", "Stick.", "stay", "S", "Stand (stick)", "I stand, and the dealer must hit.", "No. Stand!"],
    "double": ["Double down!", "double-down", "DOUBLE_DOWN", "I can't split, so I'll double."],
    None: [
        *("", " \n", "...", "I fold.", "white", "I understand.", "outstanding", "1", "A", "yes"),
        *("hit or stand", "hit/stand", "hit\nstand", "Hit. Stand.", "Options:\n- hit\n- stand"),
        *("Don't hit.", "Do not stand", "I don't think that I should hit.", "To hit is not wise", "Should I hit? No."),
        "Hit. No, wait, I had better stand.",
        "<think>I will hit",
        "<think>hit</think>",
        "Answer: hit or stand",
        "I could hit.\nAnswer: pass",
        "double 1/2",
    ],
}


@pytest.mark.parametrize(("move", "reply"), [(move, reply) for move, replies in READ.items() for reply in replies])
def test_a_reply(move, reply):
    assert read_reply(reply, OPENING) == move


@pytest.mark.parametrize(
    ("moves", "replies"),
    [
        (("stick", "twist"), {"Stand": "stick", "hit": "twist", "double": "double", "twist or split": None}),
        (("stand", "split"), {"hit": "hit", "P": "split"}),
        (("decline", "insure"), {"Take insurance": "insure", "No insurance.": "decline", "Don't insure": None}),
        (("decline", "insure"), {"I decline the insurance": "decline", "Decline": "decline", "stand": "stand"}),
        (("stand", "double", "double 1/2"), {"Double 1/2.": "double 1/2", "double": "double", "double 1/3": None}),
        (("bet 0.5", "bet 1", "bet 10"), {"Bet $10.": "bet 10", "bet: 1": "bet 1", "I bet 0.5.": "bet 0.5"}),
        (("bet 0.5", "bet 1", "bet 10"), {"bet 100": None, "bet 1.5": None, "bet": None, "bet 1 or bet 10": None}),
    ],
)
def test_the_words_follow_the_legal_moves(moves, replies):
    assert {reply: read_reply(reply, moves) for reply in replies} == replies


@given(st.text(), st.sampled_from(OPENING))
def test_nothing_in_a_reasoning_block_changes_the_move(reasoning, move):
    assert read_reply(f"<think>{reasoning} stand hit</think>\n{move}", OPENING) == move
