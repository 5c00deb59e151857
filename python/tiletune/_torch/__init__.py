"""The backend for torch.compile. Only these modules need PyTorch."""
