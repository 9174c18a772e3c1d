import pytest


@pytest.fixture(autouse=True, scope="package")
def one_torch_thread():
    import torch

    torch.set_num_threads(1)
