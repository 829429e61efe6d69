"""A function from prompts to replies as a policy. Calls may cost money, so it gets none that is not needed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....core.errors import InputError, check_whole
from ....core.progress import Progress
from ....games.policies.policy import Policy
from ....games.policies.reading import Reading
from ...formats.answers_file import Answers
from .prompt_table import PromptTable
from .text_function import TextFunction

BATCH_SIZE = 32
"""How many prompts a function of a list is given at once."""
MOST_SAMPLES = 10_000


@dataclass(frozen=True)
class Asking:
    """How a model is asked: the arguments `answers`, `samples` and `progress` of `evaluate`."""

    answers: str | os.PathLike[str] | None = None
    samples: int = 1
    progress: Progress | None = None

    def __post_init__(self) -> None:
        check_whole("samples", self.samples, 1, MOST_SAMPLES)
        if self.answers is not None and not isinstance(self.answers, str | os.PathLike):
            raise InputError(f"answers is the path of a file, such as replies.jsonl, not {self.answers!r:.60}")

    @property
    def needs_a_text_model(self) -> bool:
        return self.answers is not None or self.samples != 1


ASK_ONCE = Asking()


@contextmanager
def showing(label: str, progress: Progress | None) -> Iterator[Progress]:
    """Yield the user's `progress` callback. If there is none, show `label` and a progress bar on standard error."""
    if progress:
        yield progress
        return
    from ....core.progress_bar import progress_bar  # slow to import

    print(label, file=sys.stderr)
    with progress_bar("Asking") as update:
        yield lambda done, total: update(done, total, f"{done:,} of {total:,}")


def read_replies(model: TextFunction, table: PromptTable, asking: Asking) -> Policy:
    """Ask `model` each prompt of `table`, and return the policy that its replies make."""
    answers = Answers(None if asking.answers is None else Path(asking.answers).expanduser())
    samples, count = asking.samples, asking.samples * len(table.prompts)
    waiting = [prompt for k in range(samples) for prompt in table.prompts if len(answers.replies[prompt]) <= k]
    kept = f"{count - len(waiting):,} of the {count:,} replies were already in {answers.path}"
    if waiting:
        answers.open_to_add()
        label = f"Asking {model.name} for {len(waiting):,} replies, to {len(set(waiting)):,} prompts"
        with showing(f"{label}; {kept}" if len(waiting) < count else label, asking.progress) as progress:
            _ask(model, waiting, answers, progress)

    replies = {prompt: answers.replies[prompt][:samples] for prompt in table.prompts}
    policy, unreadable = _policy_of(replies, table, model.name)
    each = "once" if samples == 1 else f"{samples:,} times"
    reading = Reading("a language model", "a prompt", "a reply").adding(
        f"each of {len(table.prompts):,} prompts was asked {each}",
        kept if len(waiting) < count else "",
        f"{len(unreadable):,} of its replies could not be read",
    )
    reading = reading.doubting(
        "is scored by its replies: an exact figure is exact for the answers given, and no others"
    )
    if unreadable:
        reading = reading.doubting(
            f"names no single move in {len(unreadable):,} of its {count:,} replies, such as {unreadable[0]!r:.80}: "
            "each plays as action 0"
        )
    return policy.labelled(reading=replace(reading, unreadable_replies=len(unreadable)))


def _ask(model: TextFunction, prompts: list[str], answers: Answers, progress: Progress) -> None:
    """Add the model's reply to each of `prompts` to `answers`, as it comes."""
    done = 0
    progress(done, len(prompts))
    while done < len(prompts):
        batch = prompts[done : done + (BATCH_SIZE if model.takes_lists else 1)]
        replies = model.replies_to(batch)
        for prompt, reply in zip(batch, replies, strict=True):
            if isinstance(reply, str):
                answers.add(prompt, reply)
        if others := [reply for reply in replies if not isinstance(reply, str)]:
            raise InputError(f"{model.name} must give the text of each reply, and it gave {others[0]!r:.80}")
        done += len(batch)
        progress(done, len(prompts))


def _policy_of(replies: dict[str, list[str]], table: PromptTable, name: str) -> tuple[Policy, list[str]]:
    """Return the policy that plays each of a prompt's replies equally often, and the replies that cannot be read."""
    counts, unreadable = np.zeros((len(table.choices), len(table.game.actions))), {}
    for row, choice in enumerate(table.choices):
        for sample, reply in enumerate(replies[choice.prompt]):
            action = table.text_format.action_in(reply, choice.moves)
            if action is None:
                unreadable[choice.prompt, sample] = reply
            counts[row, 0 if action is None else action] += 1
    return table.policy(counts / counts.sum(axis=1, keepdims=True), name), list(unreadable.values())
