"""Downloads from the Hugging Face hub, with its failures put in the user's terms."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.errors import FileMetadataError, HfHubHTTPError, HFValidationError

from talk.errors import ModelRefused, TalkError
from talk.models.revisions import REVISIONS

REFUSAL_STATUSES = (401, 403, 404)
LONGEST_TIMEOUT_S = 86_400
SIGN_IN_STATUSES = (407, 511)  # which only a proxy or a network sends

constants.HF_HUB_DISABLE_TELEMETRY = True
# Some networks set this to years, which overflows in httpcore2 as it connects.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_TIMEOUT_S)


def download(repo: str, name: str, afresh: bool = False, into: Path | None = None, pinned: bool = True) -> Path:
    """Returns the file's path, from the hub's own cache where that has it, unless it is wanted `afresh`.

    `into` is a folder for files too large to keep twice. If `pinned`, a built-in model comes from its known commit.
    """
    revision = REVISIONS.get(repo) if pinned else None
    if not afresh and not into:
        cached = huggingface_hub.try_to_load_from_cache(repo, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
    with _explained(f"{repo}/{name}"):
        # Unlike the download, this does not spend half a minute retrying when there is no network.
        url = huggingface_hub.hf_hub_url(repo, name, revision=revision)
        huggingface_hub.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        path = huggingface_hub.hf_hub_download(repo, name, revision=revision, force_download=afresh, local_dir=into)
    return Path(path)


def file_names(repo: str) -> list[str]:
    with _explained(repo):
        return huggingface_hub.list_repo_files(repo, revision=REVISIONS.get(repo))


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    """Turns a failure of the hub or the network into a `TalkError` with a remedy."""
    try:
        yield
    except HFValidationError:
        raise TalkError(f"`{repo}` is neither a path that exists nor a hub name", "Check its spelling.") from None
    except Exception as error:
        cause: BaseException = error
        if error.__cause__ and not isinstance(error, HfHubHTTPError):
            cause = error.__cause__
        if isinstance(cause, (FileMetadataError, json.JSONDecodeError)) or _asks_to_sign_in(cause):
            remedy = "Sign in to the network or have huggingface.co allowed, then run `talk models pull`."
            likely = "probably a gateway or proxy answered in the hub's place"
            raise TalkError(f"cannot download {repo}: {likely}", remedy) from None
        if isinstance(cause, HfHubHTTPError) and cause.response.status_code in REFUSAL_STATUSES:
            status = cause.response.status_code
            remedy = "Check the name, or download the model elsewhere and give its path."
            raise ModelRefused(f"the model hub does not offer {repo} here (HTTP {status})", remedy) from None
        if isinstance(cause, OSError) and cause.errno:  # the disk, not the network
            raise
        remedy = "Each model needs the network once: connect, then run `talk models pull`."
        reason = str(cause).partition("\n")[0] or type(cause).__name__
        raise TalkError(f"cannot download {repo}: {reason}", remedy) from None


def _asks_to_sign_in(error: BaseException) -> bool:
    return isinstance(error, HfHubHTTPError) and error.response.status_code in SIGN_IN_STATUSES
