"""How far Kokoro's streamed speech is from the published graph's: `kokoro_fidelity.py VOICE...`.

Both have the same timing and pitch, which come from one plan. The last line printed is the result, as JSON.
"""

import argparse
import json

import jiwer
import numpy as np
import onnxruntime
from measure import STORY, words

from talk.audio.samples import RATE, resampled
from talk.cancel import NEVER
from talk.models import hub
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.text.sentences import split
from talk.tts import kokoro
from talk.tts.synthesizer import NEVER_DUE, PLAIN, Delivery
from tests.support import engines
from tests.support.chat import REPLIES

WINDOW = 1024
MEL_BANDS = 64
FLOOR_DB = 60  # below the clause's loudest band
SPEECH_DB = 35  # a moment whose loudest band is further below the clause's is a pause
JOIN_SAMPLES = 300


def mel_db(samples, rate):
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[:: WINDOW // 4]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW))) ** 2
    mels = np.log1p(np.fft.rfftfreq(WINDOW, 1 / rate) / 700)
    edges = np.linspace(0, mels[-1], MEL_BANDS + 2)
    bands = np.array([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(MEL_BANDS)])
    return 10 * np.log10(power @ bands.T + 1e-12)


def mel_distance_db(whole, streamed, rate):
    """The mean difference between the two spectrograms, while there is speech."""
    expected, found = mel_db(whole, rate), mel_db(streamed, rate)
    floor = expected.max() - FLOOR_DB
    is_speech = expected.max(axis=1) > expected.max() - SPEECH_DB
    return np.abs(np.maximum(expected, floor) - np.maximum(found, floor))[is_speech].mean()


def jerk(samples, position):
    """The largest second difference near that sample, which a click would raise."""
    return np.abs(np.diff(samples[position - JOIN_SAMPLES // 10 : position + JOIN_SAMPLES], 2)).max()


def published_error(voice, text):
    """The largest difference of a sample between talk's rendering for a file and the published graph's."""
    ours = np.concatenate([each.samples for each in voice.synthesize(text, Delivery(due_s=NEVER_DUE))])
    ids = voice._network.ids(voice._phonemes(text))
    feed = {"input_ids": [[0, *ids, 0]], "style": voice._styles[len(ids)], "speed": np.float32([voice._plan_speed])}
    theirs = onnxruntime.InferenceSession(hub.download(kokoro.REPO, "onnx/model.onnx")).run(None, feed)[0].ravel()
    return float(np.abs(theirs[-len(ours) :] - ours).max())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", nargs="+", help="names or .bin files; the clauses are dealt out among them")
    parser.add_argument("--speed", type=float, default=1.0)
    args = parser.parse_args()
    clauses = [clause for text in (*REPLIES, STORY, "Done.", "Okay, shall I commit?") for clause in split(text)]
    recognizer = engines.recognizer(Settings())()
    distances, levels, jerks, left_out, said = [], [], [], [], []
    heard = {"whole": [], "streamed": []}
    for number, name in enumerate(args.voices):
        settings = Settings(voice=name, speed=args.speed)
        voice = kokoro.create(settings, [model.prepare() for model in kokoro.models(settings)])
        for text in clauses[number :: len(args.voices)]:
            (whole,) = (each.samples for each in voice._generate(text, Delivery(due_s=NEVER_DUE)))
            chunks = [each.samples for each in voice._generate(text, PLAIN)]
            streamed = np.concatenate(chunks)
            pause, whole = np.split(whole, [len(whole) - len(streamed)])  # the stream leaves most of that out
            left_out.append(np.abs(pause).max(initial=0))
            distances.append(mel_distance_db(whole, streamed, voice.rate))
            levels.append(20 * np.log10(streamed.std() / whole.std()))
            joins = np.cumsum([len(chunk) for chunk in chunks[:-1]])
            jerks += [(jerk(whole, join), jerk(streamed, join)) for join in joins]
            said.append(" ".join(words(text)))
            for kind, samples in (("whole", whole), ("streamed", streamed)):
                transcript = recognizer.transcribe(resampled(samples, voice.rate, RATE), Transcript(), NEVER)
                heard[kind].append(" ".join(words(transcript.text)))
            print(f"{distances[-1]:5.2f} dB, level {levels[-1]:+.1f} dB  {text}  ->  {heard['streamed'][-1]}")
    audible = np.array([streamed / whole for whole, streamed in jerks if streamed > 0.01])
    result = {
        "clauses": len(said),
        "mel_distance_db": np.mean(distances),
        "worst_mel_distance_db": max(distances),
        "worst_level_db": max(levels, key=abs),
        "loudest_left_out": max(left_out),
        "joins": len(jerks),
        "jerk_at_joins": np.median(audible),  # as a multiple of the whole rendering's at the same place
        "worst_jerk_at_joins": audible.max(),
        **{f"word_errors_{kind}": jiwer.wer(said, texts) for kind, texts in heard.items()},
        "file_error": published_error(voice, clauses[0]),
    }
    print(json.dumps({name: round(float(value), 3) for name, value in result.items()}))


if __name__ == "__main__":
    main()
