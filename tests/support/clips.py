"""Files in which a voice, not talk's own, says a text. The same text always gives the same sound."""

import hashlib
import multiprocessing

from filelock import FileLock


class Clips:
    """A seed repeats only in a voice that has not spoken yet. To fork one costs far less than to load it anew."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self._folder = folder
        multiprocessing.set_forkserver_preload(["__main__", "tests.support.user_voice"])
        _in_new_process(None)  # starts the fork server now, before a test changes the environment

    def __call__(self, text):
        path = self._folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.wav"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _in_new_process(_record, text, path)
        return path


def _in_new_process(function, *arguments):
    process = multiprocessing.Process(target=function, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def _record(text, path):
    from tests.support.user_voice import record

    record(text, path)
