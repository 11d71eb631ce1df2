"""What an engine's module uses to say where its model comes from. Nothing heavy is imported until one is fetched."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from talk.errors import TalkError
from talk.models.store import Model, models_root
from talk.settings.engines import ModelSettings


def download(repo: str, name: str, afresh: bool, into: Path | None = None, pinned: bool = True) -> Path:
    """Calls `hub.download`, and imports the hub's library only now."""
    from talk.models import hub

    return hub.download(repo, name, afresh, into, pinned)


def published_graph(role: str, repo: str, graph: str, settings: ModelSettings) -> Model:
    """Describes a model that is an ONNX graph and its tokenizer, used as they are on the hub."""

    def build(into: Path, afresh: bool) -> None:
        shutil.copyfile(download(repo, "tokenizer.json", afresh), into / "tokenizer.json")
        shutil.copyfile(download(repo, graph, afresh), into / "model.onnx")

    return Model(role, repo, models_root(settings), build)


def optional_graph(role: str, repo: str, graph: str, own: Path | None, settings: ModelSettings) -> Model:
    """Describes a model that talk can do without: one ONNX graph, from the hub or else the user's `own`."""

    def build(into: Path, afresh: bool) -> None:
        shutil.copyfile(own or download(repo, graph, afresh), into / "model.onnx")

    return Model(role, str(own or repo), models_root(settings), build, own, optional=True)


def existing_file(path: Path, remedy: str) -> Path:
    """Returns the path if it is a file, and otherwise raises an error with that remedy."""
    if not path.is_file():
        raise TalkError(f"there is no file {path}", remedy)
    return path


def require_extra(module: str, extra: str) -> None:
    """Raises an error that says how to install the extra, unless its module is there."""
    if not find_spec(module):
        remedy = f"In talk's folder, run: {sys.executable} -m pip install '.[{extra}]'"
        raise TalkError(f"talk was installed without its `{extra}` extra", remedy)
