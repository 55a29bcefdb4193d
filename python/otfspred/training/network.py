"""The GPT-2 that turns a tap's features into its Doppler spectrum."""

import torch
from torch import nn
from transformers import GPT2Config, GPT2Model

from ..predictors.features import BINS, DESCRIPTORS, SPECTRA


class SpectrumNetwork(nn.Module):
    """Tokens are patches of the Doppler axis, each summed with the descriptor's embedding.

    For every bin the output layer gives exponents that mix the input spectra, a correction
    and a floor. It is small, and has no language pretraining.
    """

    def __init__(self, layers: int = 2, width: int = 64, heads: int = 4, tokens: int = 32) -> None:
        super().__init__()
        self.settings = {"layers": layers, "width": width, "heads": heads, "tokens": tokens}
        self.tokens, patch = tokens, BINS // tokens
        self.embed_spectra = nn.Linear(patch * SPECTRA, width)
        self.embed_descriptor = nn.Linear(DESCRIPTORS, width)
        # Attention is causal, so a first token shows every patch the outline of the whole axis.
        self.embed_outline = nn.Linear(tokens, width)
        config = GPT2Config(
            vocab_size=1,
            bos_token_id=0,
            eos_token_id=0,
            n_positions=tokens + 1,
            n_embd=width,
            n_layer=layers,
            n_head=heads,
            resid_pdrop=0,
            embd_pdrop=0,
            attn_pdrop=0,
            use_cache=False,
            activation_function="gelu_pytorch_tanh",
        )
        self.gpt2 = GPT2Model(config)
        self.to_bins = nn.Linear(width, patch * (SPECTRA + 1))
        self.to_noise = nn.Linear(width, 1)

    def silence_heads(self) -> None:
        """Makes the output the reference periodogram, which is where training starts."""
        for head in (self.to_bins, self.to_noise):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def forward(self, spectra: torch.Tensor, descriptor: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The spectrum [batch, BINS] and the unstated noise [batch]; see `features.Features`."""
        reference, log_floor = spectra[..., :1], descriptor[:, :1]
        contrast = (spectra[..., 1:] - reference) / 2
        level = reference / 4 + 0.75
        patches = torch.cat([level, contrast], -1).unflatten(1, (self.tokens, -1)).flatten(2)
        outline = level.unflatten(1, (self.tokens, -1)).mean((2, 3))
        tokens = torch.cat([self.embed_outline(outline)[:, None], self.embed_spectra(patches)], 1)
        context = self.embed_descriptor(torch.cat([log_floor / 4 + 1.5, descriptor[:, 1:]], 1))
        hidden = self.gpt2(inputs_embeds=tokens + context[:, None]).last_hidden_state

        bins = self.to_bins(hidden[:, 1:]).unflatten(2, (-1, SPECTRA + 1)).flatten(1, 2)
        mixed = reference[..., 0] + (0.5 * bins[..., 2:] * contrast).sum(-1) + bins[..., 0]
        spectrum = mixed.clamp(-20, 10).exp() + (3 * bins[..., 1] - 6).clamp(-20, 5).exp()
        noise = (log_floor + 2 * self.to_noise(hidden[:, -1])).clamp(-16, 3).exp()
        return spectrum, noise[:, 0]
