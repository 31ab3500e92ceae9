"""Torch modules, and the table of backbones that they are built on."""
