"""A long conversation with faults thrown in, first with an agent's commands and then with `talk loop`.

    soak.py virtual [--turns 2000]    on the virtual clock, with scripted engines
    soak.py room [--minutes 30]       the `talk` on PATH and the real models, in the virtual room

Prints JSON, and fails if a turn was lost or doubled, something hung, or memory, threads or open files grew.
"""

import argparse
import json
import random
import sys
import traceback

from ledger import Ledger
from sharing import own_folders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=("virtual", "room"))
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=("agents", "loop"), help="just that half")
    given = parser.parse_args()
    if given.mode == "virtual":
        from soak_virtual import ALLOWED_GROWTH, agents, loop
    else:
        from soak_room import ALLOWED_GROWTH, agents, loop

    failed = False
    for half in (each for each in (agents, loop) if given.only in (None, each.__name__)):
        ledger = Ledger(random.Random(given.seed))
        with own_folders():
            try:
                half(ledger, given.turns // 2 if given.mode == "virtual" else given.minutes * 30)
            except Exception as error:
                traceback.print_exc()
                ledger.fail(f"it hung or broke: {error!r}")
        report = ledger.report(ALLOWED_GROWTH)
        print(json.dumps({"half": half.__name__} | report), flush=True)
        failed |= bool(report["failures"])
    sys.exit(failed)


if __name__ == "__main__":
    main()
