import torch
from torch import nn


class PlainNetwork(nn.Module):
    """A copy of a `Network` as torch's own layers."""

    def __init__(self, network):
        super().__init__()
        self.plan = network.memory.layers
        self.layers = nn.ModuleList()
        for plan, values in zip(self.plan, network.parameters(), strict=True):
            weight = torch.tensor(values[:-1])
            if plan["stride"]:
                channels = plan["channels"].item(), plan["fan_out"].item()
                layer = nn.Conv2d(*channels, 3, plan["stride"].item(), padding=1)
                weight = weight.reshape(3, 3, *channels).permute(3, 2, 0, 1)
            else:
                layer, weight = nn.Linear(*weight.shape), weight.T
            layer.weight.data, layer.bias.data = weight.contiguous(), torch.tensor(values[-1])
            self.layers.append(layer)

    def forward(self, x):
        if self.plan[0]["stride"]:
            x = x.reshape(-1, *self.plan[0][["rows", "columns", "channels"]]).permute(0, 3, 1, 2)
        heads = []
        for plan, layer in zip(self.plan, self.layers, strict=True):
            if x.ndim == 4 and not plan["stride"]:
                x = x.permute(0, 2, 3, 1).flatten(1)
            if plan["relu"]:
                x = torch.relu(layer(x))
            else:
                heads.append(layer)
        if not heads:
            return x
        streams = x.chunk(len(heads), dim=1)
        return torch.cat([head(stream) for head, stream in zip(heads, streams, strict=True)], 1)

    def arrays(self, part="data"):
        """Each layer's "data" or "grad", laid out as `Network.parameters` is."""
        arrays = []
        for layer in self.layers:
            weight, bias = getattr(layer.weight, part), getattr(layer.bias, part)
            weight = weight.permute(2, 3, 1, 0).flatten(0, 2) if weight.ndim == 4 else weight.T
            arrays.append(torch.cat([weight, bias[None]]).numpy())
        return arrays


def descend(optimiser, loss, max_norm=None):
    optimiser.zero_grad()
    loss.backward()
    if max_norm is not None:
        nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], max_norm)
    optimiser.step()
