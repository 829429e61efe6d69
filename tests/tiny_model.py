"""A language model with random weights, and a tokenizer to go with it, which need no download."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import twentyone

CHAT = "{% for message in messages %}<user>{{ message['content'] }}<end>{% endfor %}<model>"
SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def tiny_tokenizer(chat=True):
    """Its words are those of the textbook game's prompts, so that other moves take several tokens."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(False)])
    tokenizer.decoder = decoders.ByteLevel()
    alphabet, special = pre_tokenizers.ByteLevel.alphabet(), ["<end>", "<user>", "<model>"]
    trainer = trainers.BpeTrainer(
        vocab_size=600, initial_alphabet=alphabet, special_tokens=special, show_progress=False
    )
    tokenizer.train_from_iterator(
        [*(row["prompt"] for row in twentyone.ExactRewards("classic").rows), "hit", "stick"], trainer
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<end>", pad_token="<end>", chat_template=CHAT if chat else None
    )


def tiny_model(kind="llama", **settings):
    torch.manual_seed(0)
    usual = SIZES | {"vocab_size": 600, "num_key_value_heads": 2, "initializer_range": 0.3}
    tokens = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    return transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(kind, **usual | tokens | settings)
    )
