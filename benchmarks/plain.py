"""The baseline: what a PyTorch user would write to score a folder with the same network.

python -m benchmarks.plain FOLDER float32|bfloat16
"""

import sys
from pathlib import Path

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms.functional import pil_to_tensor

from engine.models.building import trained_network
from engine.models.library import Library


class Photos(Dataset):
    def __init__(self, folder: Path, size: int) -> None:
        self.paths, self.size = sorted(folder.glob("*.jpg")), size

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        photo = Image.open(self.paths[index]).convert("RGB").resize((self.size, self.size))
        return pil_to_tensor(photo).permute(1, 2, 0)


def main(folder: Path, precision: str) -> None:
    model = Library().get("fundus")
    network = trained_network(model)
    photos = Photos(folder, model.branches[0].preparation.size)
    with torch.inference_mode(), torch.autocast("cpu", enabled=precision == "bfloat16"):
        for batch in DataLoader(photos, batch_size=8, num_workers=2):
            print(network.head(network.branches[0](batch)).float().sigmoid().tolist())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
