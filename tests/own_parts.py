"""An encoder and a hop rule as the tutorial has users write them."""

import torch
from torch import nn

from memnet_nb import Hop


class Neighbours(nn.Module):
    def __init__(self, words, width):
        super().__init__()
        self.vectors = nn.Parameter(0.1 * torch.randn(words, width))
        self.window = nn.Conv1d(width, width, kernel_size=3, padding=1, bias=False)

    def forward(self, sentences):
        present = (sentences > 0)[..., None]
        phrases = self.window((self.vectors[sentences] * present).mT).mT.relu()
        return (phrases * present).sum(dim=1)


class Recent(Hop):
    def __init__(self, width):
        super().__init__()
        self.fading = nn.Parameter(torch.zeros(()))

    def weigh(self, scores, mask, state):
        age = torch.arange(scores.shape[-1], device=scores.device)
        return super().weigh(scores - self.fading * age, mask, state)
