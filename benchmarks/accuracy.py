"""Word errors of a command that transcribes `{file}`: `accuracy.py FOLDER -- talk listen --file {file}`."""

import argparse
import csv
import json
import subprocess
import time
from pathlib import Path

import jiwer
from measure import words


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="recordings, with their words in utterances.tsv")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    with (args.folder / "utterances.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    began, heard = time.monotonic(), []
    for row in rows:
        command = [word.replace("{file}", str(args.folder / row["path"])) for word in args.command]
        heard.append(" ".join(words(subprocess.check_output(command, text=True))))
    errors = jiwer.wer([row["text"] for row in rows], heard)
    print(json.dumps({"word_errors": round(errors, 4), "n": len(rows), "took_s": round(time.monotonic() - began)}))


if __name__ == "__main__":
    main()
