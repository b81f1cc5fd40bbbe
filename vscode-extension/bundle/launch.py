"""Runs `compose-overlay` from the libraries beside this file: `python -I -S launch.py serve`."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "libs"))

if __name__ == "__main__":
    from compose_overlay.cli.main import main

    sys.exit(main())
