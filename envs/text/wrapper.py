"""`TextWrapper`, through which a language model plays any of the games."""

import string
from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs

from ...core.errors import InputError
from ..common.card_env import CardEnv, Step
from ..common.factory import make_env
from .prompts import Parser, PromptFunction, TextFormat, default_prompt
from .replies import read_reply

LONGEST_TEXT = 8192
GAME_OVER = "The game is over."


class TextWrapper(gym.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """A wrapper whose observation is a prompt, and whose action is a language model's reply.

    The prompt has the rules in force, the hand and the legal moves. A reply with no single move in it plays as
    action 0, and sets `info["unreadable_reply"]`. An illegal move is passed on, and sets `info["illegal_action"]`.
    When an episode terminates, the observation is "The game is over."

    Both spaces are `Text`, of up to 8,192 printable ASCII characters. Longer replies and other characters are read too.

    Parameters
    ----------
    env
        A single environment of any of the games, or Gymnasium's `Blackjack-v1`. Wrappers inside this one must keep the
        game's spaces.
    prompt
        A function from a `Question` to its prompt.
    parse
        A function of a reply and the names of the legal moves. It returns a move's name, an action, or None if the
        reply cannot be read.

    Examples
    --------
    >>> import gymnasium as gym
    >>> env = twentyone.TextWrapper(gym.make("twentyone/BlackjackClassic-v0"))
    >>> prompt, _ = env.reset(options={"hand": "10 6", "upcard": "9", "cards": "4"})
    >>> prompt.splitlines()[-2:]
    ['You have hard 16. The dealer shows a 9.', 'Reply with stick or hit.']
    >>> env.step("**Hit!**")[0].splitlines()[-2]
    'You have hard 20. The dealer shows a 9.'
    """

    def __init__(
        self, env: gym.Env[Any, Any], prompt: PromptFunction = default_prompt, parse: Parser = read_reply
    ) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(
                f"TextWrapper takes a single Gymnasium environment, as gymnasium.make gives, not {env!r:.60}: "
                "for a vector, put it around each environment in that"
            )
        self._bare: CardEnv = make_env(env)
        if (env.observation_space, env.action_space) != (self._bare.observation_space, self._bare.action_space):
            raise InputError("TextWrapper needs the game's own observations and actions, and a wrapper changes them")
        RecordConstructorArgs.__init__(self, prompt=prompt, parse=parse, _disable_deepcopy=True)
        gym.Wrapper.__init__(self, env)
        self.observation_space = gym.spaces.Text(LONGEST_TEXT, charset=string.printable)
        self.action_space = gym.spaces.Text(LONGEST_TEXT, min_length=0, charset=string.printable)
        self._format = TextFormat(self._bare.game, prompt, parse)
        self._moves = self._bare.game.actions

    @property
    def text_format(self) -> TextFormat:
        """The prompt function and the parser, with the game as it is now. The classic game's rules can be set."""
        return TextFormat(self._bare.game, self._format.prompt, self._format.parse)

    def _prompt(self, observation: Any) -> str:
        question = self.text_format.question_at(observation)
        self._moves = question.moves
        return self._format.prompt_for(question)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._prompt(observation), info | {"unreadable_reply": False}

    def step(self, action: str) -> Step:
        if not isinstance(action, str):
            raise InputError(f"the action of a TextWrapper is the text of a reply, not {action!r:.60}")
        move = self._format.action_in(action, self._moves)
        observation, reward, terminated, truncated, info = self.env.step(0 if move is None else move)
        prompt = GAME_OVER if terminated else self._prompt(observation)
        return prompt, float(reward), terminated, truncated, info | {"unreadable_reply": move is None}
