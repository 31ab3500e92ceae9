"""Where both of the bundle's programs start. Its own file name tells each which it is."""

import multiprocessing
import sys
from pathlib import Path

# Training runs in a child process, which is this program again and ends here.
multiprocessing.freeze_support()

if Path(sys.executable).stem in ("eyedx", "eyedx-cli"):
    from engine.cli import main
else:
    from eyedx_gui.app import main

sys.exit(main())
