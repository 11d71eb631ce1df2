"""Work with coding agents by voice."""

import sys

__version__ = "0.2.0"

# After an update of a checkout, its launchers and hooks run this code on whichever Python they were installed with.
if sys.version_info < (3, 14):  # noqa: UP036
    sys.exit("[talk] error: talk now needs Python 3.14. Run setup.sh in its folder, or on Windows setup.ps1.")
