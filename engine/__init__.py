"""Everything in EyeDx but the window."""

import os

__version__ = "0.1.0"

# Libraries read these as they are imported, so they are set before any of them can be.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

DISCLAIMER = "EyeDx supports a clinician's judgement and is not a certified medical device."
