"""Small ReLU networks on compiled kernels, with torch's initialisation, gradients and Adam."""

from curiosity.nn.layout import Trunk
from curiosity.nn.matmul import similar_together
from curiosity.nn.network import Adam, Network

__all__ = ["Adam", "Network", "Trunk", "similar_together"]
