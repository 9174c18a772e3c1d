import torch
from torch import nn


def arrays(module, part="data"):
    """Each layer's "data" or "grad", laid out as `Network.parameters` is."""
    found = []
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            weight, bias = getattr(layer.weight, part), getattr(layer.bias, part)
            weight = weight.permute(2, 3, 1, 0).flatten(0, 2) if weight.ndim == 4 else weight.T
            found.append(torch.cat([weight, bias[None]]).numpy())
    return found
