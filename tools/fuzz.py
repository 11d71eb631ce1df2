"""Fuzzes one of the parsers with Atheris, under a cap on memory and time: `fuzz.py TARGET [--seconds N]`.

It needs the `fuzz` extra. A run goes on from the inputs that earlier runs kept in its folder, and stops at the first
finding, which it saves there too. `fuzz.py TARGET FILE` tries such a file again.
"""

import argparse
import sys
import time
from pathlib import Path

import atheris

MOST_MEMORY_MB = 1024
MOST_INPUT_BYTES = 2048
MOST_PROCESSOR_S = 1.0  # for one input
HANG_S = 60  # by the clock, which a busy machine stretches


def main() -> None:
    with atheris.instrument_imports(include=["talk"]):
        from fuzz_targets import TARGETS

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("file", nargs="?", type=Path, help="a finding to try again")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"), help="for the inputs and findings")
    args = parser.parse_args()
    target = TARGETS[args.target]
    folder = args.folder / args.target
    inputs = folder / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    for number, example in enumerate(target.examples):
        (inputs / f"example-{number}").write_bytes(example)
    dictionary = folder / "dictionary"
    dictionary.write_text("".join(f'"{_escaped(token)}"\n' for token in target.tokens))
    options = [
        f"-max_total_time={args.seconds}",
        f"-rss_limit_mb={MOST_MEMORY_MB}",
        f"-max_len={MOST_INPUT_BYTES}",
        f"-timeout={HANG_S}",
        f"-dict={dictionary}",
        f"-artifact_prefix={folder}/",
    ]

    def check(data: bytes) -> None:
        began_s = time.process_time()
        target.check(data, folder)
        if (took_s := time.process_time() - began_s) > MOST_PROCESSOR_S:
            raise TimeoutError(f"{len(data)} bytes took {took_s:.1f} s")

    atheris.Setup([sys.argv[0], *options, str(args.file or inputs)], check)
    atheris.Fuzz()


def _escaped(token: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in token.encode())


if __name__ == "__main__":
    main()
