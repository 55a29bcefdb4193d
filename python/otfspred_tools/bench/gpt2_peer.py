"""The backbone of published LLM predictors: LLM4CP's six pretrained layers, on 16 tokens."""

from functools import partial

from otfspred import Frame

from .measurement import Measurement, needing, timed_calls

MODEL, LAYERS, TOKENS, CALLS = "openai-community/gpt2", 6, 16, 40


def layers() -> Measurement:
    with needing("install gr-otfspred[train]"):
        import torch
        from transformers import GPT2Model
    with needing(f"{MODEL} (550 MB) must be downloaded once, which needs a network"):
        model = GPT2Model.from_pretrained(MODEL, n_layer=LAYERS, use_cache=False).eval()
    torch.set_num_threads(1)
    call = partial(model, inputs_embeds=torch.randn(1, TOKENS, model.config.n_embd))
    with torch.inference_mode():
        call()
        return timed_calls([call] * CALLS, Frame().period)
