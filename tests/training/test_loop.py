import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from engine.errors import StorageError, TrainingError
from engine.jobs import finish
from engine.models.model import Model
from engine.scoring.predictor import Predictor
from engine.training import loop
from engine.training.checkpoint import Checkpoint
from engine.training.examples import Feed
from engine.training.trainer import checkpoint_folder, train


@pytest.fixture
def settings(tiny):
    return tiny("lora", kind="fundus", streams="photo", epochs=2, mixup=0.2, hard_examples=0.5)


def until(job, steps):
    for progress in job:
        if progress.stage == "Training" and progress.done >= steps:
            return job


def test_a_cancelled_run_resumes_to_the_very_same_weights(spotted, settings, tmp_path):
    whole = finish(train(spotted, settings, tmp_path / "whole.eyedx", device="cpu"))
    out = tmp_path / "resumed.eyedx"
    until(train(spotted, settings, out, device="cpu"), 4).close()
    assert not out.exists()
    assert finish(train(spotted, settings, out, resume=True, device="cpu")).id == whole.id


def test_a_killed_run_has_a_checkpoint_to_make_a_model_from(
    spotted, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    job = until(train(spotted, settings, tmp_path / "a.eyedx"), 2)
    survivor = tmp_path / "b.eyedx"
    shutil.copytree(checkpoint_folder(tmp_path / "a.eyedx"), checkpoint_folder(survivor))
    job.close()
    stages = [progress.stage for progress in train(spotted, settings, survivor, stop_early=True)]
    assert "Training" not in stages
    assert Model.load(survivor).labels == spotted.labels


def test_a_stack_resumes_without_encoding_its_images_again(spotted, tiny, tmp_path, monkeypatch):
    settings, out = tiny("mst-eds", kind="fundus"), tmp_path / "m.eyedx"
    job = train(spotted, settings, out, device="cpu")
    next(progress for progress in job if progress.stage.startswith("Fitting classifiers"))
    job.close()
    monkeypatch.delattr(Predictor, "encode")
    assert finish(train(spotted, settings, out, resume=True, device="cpu")).card.figures
    assert not checkpoint_folder(out).exists()


def test_a_run_resumes_with_a_smaller_batch(spotted, settings, tmp_path):
    until(train(spotted, settings, tmp_path / "m.eyedx"), 2).close()
    job = train(spotted, replace(settings, batch_size=4), tmp_path / "m.eyedx", resume=True)
    assert next(progress for progress in job if progress.stage == "Training").done == 5
    job.close()


def test_a_checkpoint_of_other_settings_is_not_resumed(spotted, settings, tmp_path):
    until(train(spotted, settings, tmp_path / "m.eyedx"), 1).close()
    with pytest.raises(TrainingError, match="other data or settings"):
        finish(train(spotted, replace(settings, seed=1), tmp_path / "m.eyedx", resume=True))


def test_a_full_disk_leaves_the_last_checkpoint(spotted, settings, tmp_path, full_disk):
    out = tmp_path / "m.eyedx"
    job = until(train(spotted, settings, out), 4)
    before = (checkpoint_folder(out) / "network.pt").read_bytes()
    with full_disk(), pytest.raises(StorageError, match="last checkpoint is intact"):
        finish(job)
    assert (checkpoint_folder(out) / "network.pt").read_bytes() == before


def test_running_out_of_memory_says_what_to_lower(spotted, settings, tmp_path, monkeypatch):
    import torch

    monkeypatch.setattr(loop.Loop, "step", lambda self, batch: torch.empty(1 << 55))
    with pytest.raises(TrainingError, match="Lower batch_size"):
        finish(train(spotted, settings, tmp_path / "m.eyedx"))


def test_patience_ends_a_run_that_no_longer_gains(spotted, settings, tmp_path):
    contrary = spotted.changed(
        lambda s: replace(s, targets=s.targets[::-1]) if s.split == "val" else s
    )
    job = train(contrary, replace(settings, epochs=30, patience=2), tmp_path / "m.eyedx")
    assert max(progress.figures.get("epoch", 0) for progress in job) < 10


def test_averaged_weights_come_with_their_own_batch_statistics(spotted, settings, tmp_path):
    settings = replace(settings, epochs=1, epoch_size=200)
    training = loop.Loop(spotted, settings, "cpu")
    name, seen = "head.classifier.0.running_mean", []
    for progress in training.run(Checkpoint(tmp_path / "c.pt", spotted, settings)):
        if set(progress.figures) == {"loss"}:
            seen.append(training.network.get_buffer(name).clone())
    kept = training.standing.best_weights[name]
    assert min(range(len(seen)), key=lambda step: (seen[step] - kept).norm()) < len(seen) - 1
    assert training.network.get_buffer(name).equal(seen[-1])


def test_another_kind_of_file_is_never_overwritten(spotted, settings):
    with pytest.raises(TrainingError, match="is no model"):
        finish(train(spotted, settings, spotted.samples[0].path))


def test_oversampling_evens_out_the_classes(spotted, settings):
    rare = spotted.changed(lambda s: None if s.targets[1] and int(s.group) > 3 else s)
    feed = Feed(rare.part("train"), replace(settings, oversample=1, epoch_size=80), training=True)
    assert feed.targets[np.concatenate(feed.order(0))].mean(0) == pytest.approx(0.5, abs=0.08)


def test_without_oversampling_an_epoch_shows_every_image(spotted, settings):
    feed = Feed(spotted.part("train"), replace(settings, oversample=0), training=True)
    assert set(np.concatenate(feed.order(3))) == set(range(20))


def test_missed_examples_are_drawn_more_often_and_learned_ones_still_now_and_then(
    spotted, settings
):
    feed = Feed(spotted.part("train"), replace(settings, epoch_size=560), training=True)
    errors = dict.fromkeys(range(15), 0.0) | dict.fromkeys(range(15, 17), 0.25)
    draws = np.bincount(np.concatenate(feed.order(1, errors)))
    shares = np.repeat([0.1, 0.5, 1], [15, 2, 3])  # the last three have not been seen
    assert draws == pytest.approx(560 * shares / shares.sum(), abs=1)


def test_training_finds_the_examples_that_it_misses(spotted, settings, tmp_path):
    wrong = spotted.samples[0]
    twins = (replace(wrong, targets=wrong.targets[::-1]), *[wrong] * 3, *spotted.samples)
    dataset, settings = replace(spotted, samples=twins), replace(settings, mixup=0, epochs=4)
    training = loop.Loop(dataset, replace(settings, hard_examples=0.01), "cpu")
    errors = finish(training.run(Checkpoint(tmp_path / "c.pt", dataset, settings))).errors
    assert len(errors) == 24 and max(errors, key=errors.get) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher is set up for Linux")
def test_two_processes_train_one_model(spotted, tmp_path):
    for sample in spotted.samples:
        folder = tmp_path / "data" / "ab"[sample.targets.index(1)]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.path, folder)
    out = tmp_path / "m.eyedx"
    launch = "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 -m engine.cli"
    small = "--recipe lora --size 56 --epochs 2 --device cpu --set depth=2"
    small += " --set frozen_blocks=0 --set kind=fundus --set batch_size=8"
    small += " --set hard_examples=0.5"
    command = [sys.executable, *launch.split(), "train", tmp_path / "data", "--out", out]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run([*command, *small.split()], capture_output=True, text=True, env=loopback)
    assert done.returncode == 0, done.stderr
    assert "Training in 2 processes" in done.stderr
    assert done.stdout.count("Saved") == 1
    assert Model.load(out).labels == ("a", "b")
