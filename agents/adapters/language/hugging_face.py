"""`LanguageModel`: a Hugging Face model as a policy, by the likelihood that it gives to each legal move's word."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError, check_whole, one_line, require
from ....core.progress import Progress
from ....envs.common.factory import EnvLike
from ....games.catalogue import DEFAULT_ENV
from ....games.options import Rules
from ....games.policies.policy import Policy, softmax
from ....games.policies.reading import Reading
from ..wrappers.stack import UserEnv
from .asking import showing
from .prompt_table import PromptTable, text_format_of

_ATTENTION_LAYERS = {"DynamicLayer", "DynamicSlidingWindowLayer"}
"""The kinds of cache layer from which several tokens can be continued at once. A recurrent state may not allow that."""

Tokens = tuple[int, ...]


class ModelPolicies(NamedTuple):
    """The two policies of a language model's probabilities."""

    greedy: Policy
    """Plays the likeliest legal move."""
    sampling: Policy
    """Plays each legal move in proportion to its likelihood."""


class _Reply(NamedTuple):
    """A prompt followed by one move's word, which begins at `tokens[start]`."""

    tokens: Tokens
    start: int


class LanguageModel:
    """A causal language model from Hugging Face, which chooses among the legal moves by their words' likelihoods.

    Nothing is generated, so no reply is unreadable, and the sampling policy is exact too. If the tokenizer has a chat
    template, the prompt is the user's turn, and the word begins the reply. Otherwise it follows the prompt and a space.
    This needs the `transformers` extra.

    Parameters
    ----------
    model
        A model's name or folder, which is loaded on the CPU in single precision, or a model that you have loaded.
    tokenizer
        Its tokenizer. By default that is loaded from where the model was.
    """

    def __init__(self, model: Any, tokenizer: Any = None) -> None:
        torch, transformers = _torch(), require("transformers", "transformers")
        if isinstance(model, str | os.PathLike):
            model = _load(transformers.AutoModelForCausalLM, model, dtype=torch.float32)
        if not hasattr(model, "config") or not hasattr(model, "generate") or model.config.is_encoder_decoder:
            raise InputError(f"LanguageModel takes a causal language model or its name, not {type(model).__name__}")
        if tokenizer is None and not model.name_or_path:
            raise InputError("this model was not loaded from a name or a folder, so give its tokenizer too")
        self.model = model
        """The `transformers` model."""
        self.tokenizer = _load(transformers.AutoTokenizer, model.name_or_path) if tokenizer is None else tokenizer
        """Its tokenizer."""

    def policies(
        self,
        env: EnvLike = DEFAULT_ENV,
        *,
        rules: Rules = None,
        batch_size: int = 32,
        progress: Progress | None = None,
        **options: Any,
    ) -> ModelPolicies:
        """Return the model's greedy and sampling policies as it is now, from one pass over the game's prompts.

        Parameters
        ----------
        env
            A game's name, an environment id, or an environment. A `TextWrapper` in it supplies the prompts.
        rules
            The game's options, such as `{"decks": 6}`. They may also be given as keywords.
        batch_size
            How many prompts the model is given at once.
        progress
            Called with how many prompts are done, and how many there are. Without it, that is shown on standard error.

        Returns
        -------
        ModelPolicies
            `greedy` and `sampling`, for `evaluate`, `compare` or `plot_chart`.
        """
        check_whole("batch_size", batch_size, 1, 1_000_000)
        table = PromptTable(text_format_of(UserEnv(env, rules, **options)))
        name = os.path.basename(self.model.name_or_path.rstrip("/")) or type(self.model).__name__
        with showing(f"Asking {name} {len(table.choices):,} prompts", progress) as show:
            logits = self._by_action(table, batch_size, show)
        if not np.isfinite(logits.max(axis=1)).all():
            raise InputError(f"{name} gives a NaN, or no probability to any legal move")

        share = np.exp(logits).sum(axis=1).mean()
        reading = Reading("a language model", "a prompt", "the likelihood of each legal move's word")
        reading = reading.adding(f"those words have {share:.1%} of its probability, on average over the prompts")
        greedy = table.policy(np.eye(logits.shape[1])[logits.argmax(axis=1)], f"{name} (greedy)")
        sampling = table.policy(softmax(logits), f"{name} (sampling)")
        return ModelPolicies(
            greedy.labelled(reading=reading.adding("the likeliest is played")),
            sampling.labelled(reading=reading.adding("they are played in proportion")),
        )

    def _by_action(self, table: PromptTable, batch_size: int, progress: Progress) -> Array:
        """Return the log-likelihoods in eval mode, by choice and action, with minus infinity for illegal actions."""
        logits = np.full((len(table.choices), len(table.game.actions)), -np.inf)
        was_training = self.model.training
        self.model.eval()
        try:
            for first in range(0, len(logits), batch_size):
                batch = table.choices[first : first + batch_size]
                with _torch().no_grad():
                    found = self.log_likelihoods([one.prompt for one in batch], [one.moves for one in batch])
                for row, choice in enumerate(batch):
                    logits[first + row, choice.actions] = found[row, : len(choice.moves)].tolist()
                progress(first + len(batch), len(logits))
        finally:
            self.model.train(was_training)
        return logits

    def log_likelihoods(self, prompts: Sequence[str], moves: Sequence[Sequence[str]]) -> Any:
        """Return the log-probability that the reply to each prompt begins with each of its moves, with gradients.

        Parameters
        ----------
        prompts
            One batch of prompts.
        moves
            For each prompt, the names of its legal moves.

        Returns
        -------
        torch.Tensor
            A row for each prompt, and a column for each of its moves. Short rows end in minus infinity.
        """
        torch = _torch()
        replies = [self._replies(prompt, own) for prompt, own in zip(prompts, moves, strict=True)]
        all_replies = [reply for own in replies for reply in own]
        # A word's last token is only predicted, so all the words of one token are read from the same row.
        inputs = list(dict.fromkeys(reply.tokens[:-1] for reply in all_replies))
        first = min(reply.start for reply in all_replies) - 1
        logits = self._logits(inputs, first)

        def of_word(reply: _Reply) -> Any:
            row, word = inputs.index(reply.tokens[:-1]), reply.tokens[reply.start :]
            begins = reply.start - 1 - first
            predictions = logits[row, begins : begins + len(word)]
            return predictions.float().log_softmax(dim=1)[range(len(word)), word].sum()

        rows = [torch.stack([of_word(reply) for reply in own]) for own in replies]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-np.inf)

    def _replies(self, prompt: str, moves: Sequence[str]) -> list[_Reply]:
        """Return the tokens of a prompt with each of its moves.

        If one word begins another, as "bet 1" does "bet 10", each must be followed by the end of the reply.
        """
        is_chat, gap = bool(self.tokenizer.chat_template), " "
        if is_chat:
            turn = [{"role": "user", "content": prompt}]
            prompt = self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        if is_chat or prompt[-1].isspace():
            gap = ""
        texts = [prompt, *(prompt + gap + move for move in moves)]
        alone, *followed = map(tuple, self.tokenizer(texts, add_special_tokens=not is_chat)["input_ids"])
        start = _shared_length([alone, *followed])  # a word's first token may take in the end of the prompt
        if any(one != other and one == other[: len(one)] for one in followed for other in followed):
            followed = [(*tokens, self.tokenizer.eos_token_id) for tokens in followed]
        return [_Reply(tokens, start) for tokens in followed]

    def _logits(self, inputs: list[Tokens], first: int) -> Any:
        """Return the model's logits for a batch of token sequences, at the positions from `first` on.

        Most of a prompt is the rules, which all of them share. That part is run once, and its keys and values reused.
        """
        torch, width = _torch(), max(map(len, inputs))
        # Padding comes after all that is read, so a causal model needs no mask.
        tokens = torch.tensor([one + (0,) * (width - len(one)) for one in inputs], device=self.model.device)
        shared, kept = min(_shared_length(inputs), first), width - first
        if shared and (cache := self._cache_after(tokens[:1, :shared])) is not None:
            cache.batch_repeat_interleave(len(inputs))
            output = self.model(input_ids=tokens[:, shared:], cache=cache, use_cache=True, logits_to_keep=kept)
            if cache.get_seq_length() == width:  # a model with code of its own may ignore the keyword
                return output.logits[:, -kept:]
        return self.model(input_ids=tokens, use_cache=False, logits_to_keep=kept).logits[:, -kept:]

    def _cache_after(self, tokens: Any) -> Any:
        """Return the model's cache of keys and values after `tokens`, or None if it has none of that kind."""
        cache = getattr(self.model(input_ids=tokens, use_cache=True, logits_to_keep=1), "cache", None)
        layers = {type(layer).__name__ for layer in getattr(cache, "layers", ())}
        return cache if layers and layers <= _ATTENTION_LAYERS else None


def _torch() -> Any:
    return require("torch", "transformers")


def _shared_length(sequences: Sequence[Tokens]) -> int:
    """Return how many tokens at the start are the same in all the sequences."""
    for length, tokens in enumerate(zip(*sequences, strict=False)):
        if len(set(tokens)) > 1:
            return length
    return min(map(len, sequences))


def _load(loader: Any, name: str | os.PathLike[str], **keywords: Any) -> Any:
    try:
        return loader.from_pretrained(os.path.expanduser(name), **keywords)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {name}: {one_line(error):.300}") from error
