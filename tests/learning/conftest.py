import pytest
lazy import torch


@pytest.fixture(autouse=True, scope="package")
def one_torch_thread():
    torch.set_num_threads(1)
