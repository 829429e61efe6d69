import io
from contextlib import redirect_stdout
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import BLACKJACK, DOUBLE, HIT, IDS, SPLIT, STAND, TWENTY_ONE, Dealt

from twentyone.envs import multiagent
from twentyone.envs.rendering.picture import CARD_HEIGHT, CARD_WIDTH, MARGIN, PLACE_HEIGHT


def steps_of(env, renders):
    env.unwrapped.metadata = env.metadata | {"render_fps": 1000}
    trace, frames = [env.reset(seed=2)], []
    for action in [1, 0, 0] * 8:
        frames += [env.render()] if renders else []
        trace.append(env.step(action))
        trace += [env.reset()] if trace[-1][2] else []
    env.close()
    return tuple(trace), frames


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("mode", ["ansi", "rgb_array", "human"])
def test_rendering_never_changes_the_game(env_id, mode):
    trace, frames = steps_of(gym.make(env_id, render_mode=mode), renders=True)
    assert data_equivalence(trace, steps_of(gym.make(env_id), renders=False)[0])
    if mode == "rgb_array":
        assert len({(frame.shape, frame.dtype) for frame in frames}) == 1
        assert len({frame.tobytes() for frame in frames}) > 10


def test_text_shows_the_hands_and_hides_what_is_face_down():
    def text(dealt):
        return dealt.env.render().translate(dict.fromkeys(map(ord, "♠♥♦♣")))

    assert text(Dealt(BLACKJACK, "8 6 8 K A", SPLIT, peek=True, render_mode="ansi")).splitlines() == [
        "  Dealer  6 ??",
        "> You     8 A (soft 19)",
        "          8",
    ]
    assert text(Dealt(TWENTY_ONE, "7 4 9 6 Q 8 J", seat=1, players=3, render_mode="ansi")).splitlines() == [
        "  Seat 0          (bust)",
        "> You             4 Q (14)",
        "  Seat 2 (deals)  ?? ??",
    ]


def test_a_card_keeps_its_suit_between_frames():
    env, top = gym.make(BLACKJACK, render_mode="rgb_array"), MARGIN + PLACE_HEIGHT + 26
    first_card, faces = np.s_[top + 4 : top + CARD_HEIGHT - 4, MARGIN + 4 : MARGIN + CARD_WIDTH - 4], set()
    for seed in range(20):
        env.reset(seed=seed, options={"cards": "2 5 3"})
        before = env.render()[first_card]
        env.step(HIT)
        assert (env.render()[first_card] == before).all()
        faces.add(before.tobytes())
    assert len(faces) == 4


def test_record_video(tmp_path):
    env = gym.wrappers.RecordVideo(gym.make(TWENTY_ONE, render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(seed=0), env.step(0), env.close()
    (video,) = (tmp_path / "videos").iterdir()
    assert video.stat().st_size > 5000


def test_the_vector_environment_renders_each_sub_environment():
    envs = gym.make_vec(BLACKJACK, 3, render_mode="ansi")
    envs.reset(seed=0)
    assert len(set(envs.render())) == 3


def test_a_waiting_split_hand_does_not_show_the_last_rounds_double():
    env = gym.make(BLACKJACK, render_mode="ansi")
    env.reset(seed=0, options={"cards": "8 6 8 2 3"})
    for action in (SPLIT, STAND, DOUBLE):
        env.step(action)
    assert "doubled" in env.render()
    env.reset(options={"cards": "8 6 8 2"})
    env.step(SPLIT)
    assert "doubled" not in env.render()


@pytest.mark.parametrize(
    "make", [partial(gym.make, BLACKJACK), partial(gym.make_vec, BLACKJACK, 3), multiagent.blackjack]
)
def test_render_without_a_mode_warns_once(make):
    env = make()
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="render_mode") as caught:
        env.render(), env.render()
    assert len(caught) == 1


def test_an_ansi_render_prints_on_a_windows_stream():
    env = gym.make(BLACKJACK, render_mode="ansi")
    env.reset(seed=0, options={"cards": "8 6 9 2"})
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")) as stream:
        print(env.render(), flush=True)
    assert b"8 9 (17)" in stream.buffer.getvalue()
