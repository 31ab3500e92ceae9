"""`python -m engine.cli`, the form that `torchrun` and `accelerate launch` can start."""

from engine.cli import main

main()
