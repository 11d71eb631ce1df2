"""Fits the end-of-turn model, and measures its threshold. It needs the `fit` extra.

The engines come from the settings, as usual. Each recording holds one whole turn, as a FLAC file.
"""

import json
from pathlib import Path

import click
from fitting import last_words, sound, thresholds
from fitting.pauses import Pause, PauseFinder

from talk.session import weights_file
from talk.session.intents_file import load_intents
from talk.settings import Settings
from talk.settings.load import load_settings
from talk.turn.end_of_turn import EndOfTurnModel
from talk.turn.timing import Timing

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
CREDIT = (
    "Fitted on the AMI Meeting Corpus (Carletta and others, CC BY 4.0), PriMock57 (Papadopoulos Korfiatis and others, "
    "CC BY 4.0), prompts from entireio/cli (Entire Inc., MIT) and LibriSpeech (Panayotov and others, CC BY 4.0)."
)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("text", type=FOLDER)
@click.argument("speech", type=FOLDER)
def weights(text: Path, speech: Path) -> None:
    """Fit the weights, and write them into the package.

    TEXT has ami-words.tsv.gz, primock57.tsv.gz and coding-prompts.txt. SPEECH has recordings.
    """
    settings = load_settings({})
    timings = (Timing.for_listen(settings), Timing.for_loop(settings))
    pauses = [pause for timing in timings for pause in _pauses(speech, settings, timing)]
    if any(pause.tone is None for pause in pauses):
        raise click.ClickException("the tone's weight needs Smart Turn. Name its file in TALK_SMART_TURN_MODEL.")
    fitted = {
        "sentence_end": sound.sentence_end_weight(pauses),
        "tone": sound.tone_weight(pauses),
        "trailing_mark": sound.trailing_mark_weight(pauses),
        "last_words": last_words.fit(list(last_words.corpora(text).values())),
    }
    weights_file.PATH.write_text(json.dumps({"credit": CREDIT, "weights": fitted}, indent=0) + "\n", "utf-8")


@main.command("thresholds")
@click.argument("speech", type=FOLDER)
@click.option("--loop", is_flag=True, help="Take the waits of `loop`, not those of `listen`.")
@click.option("--budget-ms", type=int, required=True, help="The mean wait that cross-validation aims at.")
def thresholds_(speech: Path, loop: bool, budget_ms: int) -> None:
    """Print how many of the recordings in SPEECH are cut, and at what wait."""
    settings = load_settings({})
    timing = Timing.for_loop(settings) if loop else Timing.for_listen(settings)
    model = EndOfTurnModel(weights_file.load_weights(settings.lang), load_intents(settings))
    for line in thresholds.report(_pauses(speech, settings, timing), model, timing, budget_ms / 1000):
        print(line)


def _pauses(folder: Path, settings: Settings, timing: Timing) -> list[Pause]:
    finder = PauseFinder(settings)
    return [pause for path in sorted(folder.glob("*.flac")) for pause in finder.pauses(path, timing.transcribe_s)]


if __name__ == "__main__":
    main()
