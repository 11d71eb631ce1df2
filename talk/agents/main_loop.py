"""The one loop that serves agents' commands, in the service and in a command's own process alike."""

from collections.abc import Callable, Sequence

from talk.agents.audio_loop import AudioLoop
from talk.agents.clock import SessionClock
from talk.agents.dispatcher import Dispatcher
from talk.agents.snapshot_writer import SnapshotWriter
from talk.archive.recorder import Recorder
from talk.jobs import POLL_S, Jobs
from talk.session.audio_session import Observer
from talk.session.resources import SessionResources

IDLE_POLL_S = 2


class MainLoop:
    """Keeps the devices open for as long as the dispatcher has a use for them."""

    def __init__(
        self,
        jobs: Jobs,
        recorder: Recorder,
        outlives_commands: bool,
        observers: Sequence[Observer] = (),
        on_closed: Callable[[SessionResources], None] = lambda resources: None,
    ) -> None:
        """`on_closed` is called whenever the devices have been closed for want of a use."""
        self.dispatcher = Dispatcher(SessionClock(jobs.now).now, outlives_commands)
        self._jobs = jobs
        self._recorder = recorder
        self._snapshots = SnapshotWriter(self.dispatcher, jobs)
        self._observers: list[Observer] = [*observers, self._snapshots]
        self._on_closed = on_closed
        self._audio: AudioLoop | None = None

    @property
    def devices_are_open(self) -> bool:
        return self._audio is not None

    @property
    def hears(self) -> bool:
        return self._audio is not None and self._audio.hears

    def run_once(self) -> None:
        """Waits a little for something to happen, and acts on it. After an error, `close_devices` is due."""
        if audio := self._audio:
            audio.run_once()
            if not audio.is_needed:
                self.close_devices()
                self._on_closed(audio.resources)
        elif resources := self.dispatcher.wanted_resources(devices_are_open=False):
            self._audio = AudioLoop(self.dispatcher, resources, self._recorder, self._observers)
            self._audio.open()
        else:
            self._jobs.sleep(POLL_S if self.dispatcher.is_busy else IDLE_POLL_S)
            self.dispatcher.tick()
        self._snapshots.update(self.hears)

    def finish_delivery_cue(self) -> None:
        while self._audio and self._audio.plays_delivery_cue:
            self.run_once()

    def close_devices(self) -> None:
        audio = self._audio
        self._audio = None
        if audio:
            audio.close()
