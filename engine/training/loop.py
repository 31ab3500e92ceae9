"""The one training loop. Under `accelerate launch` or `torchrun` each process takes a share."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import DistributedDataParallelKwargs, gather_object
from torch import Tensor

from engine.errors import TrainingError
from engine.jobs import Job, Progress, ahead
from engine.models.building import load_weights, new_network, own_weights
from engine.models.library import Library
from engine.models.settings import Settings
from engine.scoring.devices import choose_device
from engine.training.checkpoint import Checkpoint, Standing
from engine.training.dataset import Dataset
from engine.training.examples import Batch, Feed
from engine.training.losses import Loss

SAVE_EVERY = 90  # seconds


class Loop:
    def __init__(self, dataset: Dataset, settings: Settings, device: str = "auto") -> None:
        self.settings, self.multi_label = settings, dataset.multi_label
        self.training = Feed(dataset.part("train"), settings, training=True)
        self.validation = Feed(dataset.part("val"), settings, training=False)
        self.accelerator = _accelerator(choose_device(device))
        if settings.batch_size < self.accelerator.num_processes:
            raise TrainingError("batch_size must be at least the number of processes. Raise it.")
        torch.manual_seed(settings.seed)
        self.network = new_network(settings, len(dataset.labels))
        if settings.start_from:
            start = Library().get(settings.start_from)
            if start.labels != dataset.labels:
                raise TrainingError(
                    f"{start.name} has the labels {', '.join(start.labels)}. "
                    "To train it further, the data must have the same ones in the same order."
                )
            load_weights(self.network, settings, start.weights(), start.file)
        elif not settings.class_weights:
            self.network.head.start_at(self.training.prevalence(), self.multi_label)
        if self.accelerator.device.type == "cpu" and self.accelerator.mixed_precision == "bf16":
            for encoder in self.network.branches:
                encoder.unfuse_attention()
        self.loss = Loss(settings, self.training.targets, self.multi_label)
        self.loss.to(self.accelerator.device)
        self.learning = [each for each in self.network.parameters() if each.requires_grad]
        kind = torch.optim.Adam if settings.optimiser == "adam" else torch.optim.AdamW
        # Standardised features average zero, so the bias alone must find each label's base rate.
        bias = self.network.head.last.bias
        groups: list[dict[str, Any]] = [
            {"params": [each for each in self.learning if each is not bias], "pace": 1},
            {"params": [bias], "pace": 30 if settings.head == "linear" else 1},
        ]
        optimiser = kind(groups, weight_decay=settings.weight_decay)
        self.runner, self.optimiser = self.accelerator.prepare(self.network, optimiser)
        # Batch statistics are averaged too: the latest ones describe other weights.
        statistics = [each for name, each in self.network.named_buffers() if ".running_" in name]
        self.moving = [*self.learning, *statistics] if settings.average_weights else []
        self.average = [each.detach().clone() for each in self.moving]
        self.standing = Standing()

    def run(self, checkpoint: Checkpoint) -> Job[Standing]:
        """Train to the end, from wherever `restore` left off. Closing the job saves its place."""
        for figures in self.standing.history:
            yield Progress("Resuming", int(figures["epoch"]), self.standing.epoch, figures)
        if self.accelerator.num_processes > 1:
            yield Progress(f"Training in {self.accelerator.num_processes} processes")
        try:
            while not self._finished():
                yield from self._train_epoch(checkpoint)
                yield from self._validate()
                self._save(checkpoint)
                yield self._progress(self.standing.history[-1])
        except (GeneratorExit, KeyboardInterrupt):
            self._save(checkpoint)
            raise
        return self.standing

    def restore(self, checkpoint: Checkpoint) -> None:
        self.standing, saved = checkpoint.load()
        if done := self.standing.step:  # the batch size may have been lowered to fit in memory
            step = done * saved["batch_size"] // self.settings.batch_size
            self.standing.step = max(1, min(step, len(self.training)))
            self.standing.loss_sum *= self.standing.step / done
        self.network.load_state_dict(saved["weights"], strict=False)
        self.optimiser.load_state_dict(saved["optimiser"])
        self.average = [each.to(self.accelerator.device) for each in saved["average"]]

    def stop_early(self) -> Job[Standing]:
        """The best epoch so far, or the weights as they stand if no epoch has ended."""
        if not self.standing.history:
            if not self.standing.step:
                raise TrainingError("Training stopped before its first step, so there is no model.")
            yield from self._validate()
        return self.standing

    def step(self, batch: Batch) -> float:
        """Learn from one batch, and return its loss."""
        done = self.standing.epoch * len(self.training) + self.standing.step
        torch.manual_seed(hash((self.settings.seed, done, self.accelerator.process_index)))
        for group in self.optimiser.param_groups:
            group["lr"] = self.settings.learning_rate * group["pace"] * self._rate(done)
        images, present, targets = self._tensors(batch)
        logits, mapped = self.runner.train()(images, present)
        loss = self.loss(logits, targets, mapped, present)
        if not loss.isfinite():
            raise TrainingError("The loss is no longer a number. Lower learning_rate.")
        self.optimiser.zero_grad()
        self.accelerator.backward(loss)
        self.accelerator.clip_grad_norm_(self.learning, 5.0)
        self.optimiser.step()
        for average, latest in zip(self.average, self.moving, strict=False):
            average.lerp_(latest.detach(), min(1, 8 / (done + 1)))  # about the last eighth
        if self.settings.hard_examples:
            errors = zip(
                batch.rows.tolist(), self.loss.errors(logits, targets).tolist(), strict=True
            )
            self.standing.new_errors.update(gather_object(list(errors)))
        return loss.item()

    def _train_epoch(self, checkpoint: Checkpoint) -> Job[None]:
        standing, saved = self.standing, time.monotonic()
        process, processes = self.accelerator.process_index, self.accelerator.num_processes
        order = self.training.order(standing.epoch, standing.errors)

        def load(step: int) -> Batch:
            seed = standing.epoch, step, process
            return self.training.batch(order[step][process::processes], seed)

        with closing(ahead(load, range(standing.step, len(order)))) as batches:
            for batch in batches:
                standing.loss_sum += self.step(batch)
                standing.step += 1
                if time.monotonic() - saved > SAVE_EVERY:
                    self._save(checkpoint)
                    saved = time.monotonic()
                yield self._progress({"loss": standing.loss_sum / standing.step})

    def _validate(self) -> Job[None]:
        standing, order = self.standing, self.validation.order(0)
        mine = order[self.accelerator.process_index :: self.accelerator.num_processes]
        scored = []
        with self._averaged(), closing(ahead(self.validation.batch, mine)) as batches:
            for rows, batch in zip(mine, batches, strict=True):
                with torch.no_grad():
                    output, _ = self.network.eval()(*self._tensors(batch)[:2])
                scored.append((rows, output.float().cpu()))
                yield Progress("Validating", len(scored), len(mine))
            weights = own_weights(self.network, self.settings)
            weights = {name: value.cpu().clone() for name, value in weights.items()}
        logits = torch.cat([output for _, output in sorted(gather_object(scored), key=_first_row)])
        figures = self._measure(logits)
        standing.history.append(
            {"epoch": standing.epoch + 1, "loss": standing.loss_sum / standing.step, **figures}
        )
        standing.epoch, standing.step, standing.loss_sum = standing.epoch + 1, 0, 0.0
        standing.errors, standing.new_errors = standing.errors | standing.new_errors, {}
        if figures["val_loss"] < standing.best_loss:
            standing.best_loss, standing.best_epoch = figures["val_loss"], standing.epoch
            standing.best_weights, standing.best_logits = weights, logits
        standing.slowed |= standing.epoch - standing.best_epoch >= 2

    def _measure(self, logits: Tensor) -> dict[str, float]:
        from sklearn.metrics import roc_auc_score

        targets, device = self.validation.targets, self.accelerator.device
        loss = self.loss.classification(logits.to(device), torch.from_numpy(targets).to(device))
        scores = (logits if self.multi_label else logits.softmax(1)).numpy()
        areas = [
            roc_auc_score(truth[~np.isnan(truth)], score[~np.isnan(truth)])
            for truth, score in zip(targets.T, scores.T, strict=True)
            if (truth == 0).any() and (truth == 1).any()
        ]
        figures = {"val_loss": loss.item()} | (
            {"val_auroc": float(np.mean(areas))} if areas else {}
        )
        if not self.multi_label:
            figures["val_accuracy"] = float((scores.argmax(1) == targets.argmax(1)).mean())
        return figures

    def _rate(self, done: int) -> float:
        """The learning rate, as a share of the highest."""
        total = self.settings.epochs * len(self.training)
        match self.settings.schedule:
            case "cosine":
                warm = min(1, (done + 1) / (0.05 * total + 1))
                return warm * (0.02 + 0.49 * (1 + math.cos(math.pi * done / total)))
            case "step":
                return 0.1 ** (self.standing.epoch // 5)
            case "plateau" if self.standing.slowed:
                return 0.1
        return 1

    def _finished(self) -> bool:
        standing, patience = self.standing, self.settings.patience or math.inf
        return standing.epoch >= min(self.settings.epochs, standing.best_epoch + patience)

    def _progress(self, figures: dict[str, float]) -> Progress:
        steps = len(self.training)
        done = self.standing.epoch * steps + self.standing.step
        return Progress("Training", done, self.settings.epochs * steps, figures)

    def _tensors(self, batch: Batch) -> tuple[list[Tensor], Tensor, Tensor]:
        arrays = *batch.images, batch.present, batch.targets
        *images, present, targets = (
            torch.from_numpy(a).to(self.accelerator.device) for a in arrays
        )
        return images, present, targets

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        def swap() -> None:
            for average, latest in zip(self.average, self.moving, strict=False):
                held = latest.detach().clone()
                latest.detach().copy_(average)
                average.copy_(held)

        swap()
        try:
            yield
        finally:
            swap()

    def _save(self, checkpoint: Checkpoint) -> None:
        if self.accelerator.is_main_process:
            checkpoint.save(
                self.standing,
                weights=own_weights(self.network, self.settings),
                optimiser=self.optimiser.state_dict(),
                average=self.average,
                batch_size=self.settings.batch_size,
            )


def _first_row(scored: tuple[np.ndarray, Tensor]) -> int:
    return int(scored[0][0])


def _accelerator(device: str) -> Accelerator:
    if device == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    else:  # without hardware for it, bf16 is many times slower than float32
        precision = "bf16" if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else "no"
    AcceleratorState._reset_state(reset_partial_state=True)  # or the first run's device would stick
    # A batch may hold no image for one branch.
    parallel = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=device == "cpu", mixed_precision=precision, kwargs_handlers=[parallel])
