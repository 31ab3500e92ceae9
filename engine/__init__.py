"""Everything in EyeDx but the window."""

import os
import sys

__version__ = "0.1.0"

# Libraries read these as they are imported, so they are set before any of them can be.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

for _stream in ("stdout", "stderr"):  # a windowed app has neither, and libraries write to both
    if getattr(sys, _stream) is None:
        setattr(sys, _stream, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115

DISCLAIMER = "EyeDx supports a clinician's judgement and is not a certified medical device."
