"""Makes the chat model that the settings ask for: one on a server, or one that this process hosts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from talk.assistant.chat.gguf_parts import first_part, part_names, stored_name
from talk.assistant.chat.protocol import Chat
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.models.sources import download, existing_file
from talk.models.store import Model, models_root
from talk.once import once
from talk.paths import user_path
from talk.settings.assistant import ChatSettings

CHAT_MODELS = ("unsloth/Qwen3-1.7B-GGUF:Q4_K_M", "HuggingFaceTB/SmolLM2-135M-Instruct")
DEFAULT_QUANTIZATION = "Q4_K_M"


def chat_loader(settings: ChatSettings, cache: EngineCache) -> Callable[[], Chat]:
    """Gets any model onto the disk now. The function returned loads it or connects to it, once."""

    def connect() -> Chat:
        from talk.assistant.chat.openai import OpenAIChat

        return OpenAIChat(settings.chat_url, settings.chat_api_key, settings.chat_model, settings)

    def host(gguf: Path) -> Chat:
        from talk.assistant.chat.llama_cpp import HostedChat

        return HostedChat(gguf, settings)

    if settings.chat_url:
        return once(connect)
    if gguf := chat_file(settings):
        return once(lambda: host(gguf))
    *preferred, last = chat_models(settings)
    model = cache.first_available(preferred, f"using the much smaller {last.name} instead") or last
    return cache.local([model], lambda folders: host(stored_gguf(folders[0])), settings.part(ChatSettings))


def stored_gguf(folder: Path) -> Path:
    """Returns the file to load from a prepared model's folder, which is the first if it has several parts."""
    return min(folder.glob("*.gguf"))


def chat_file(settings: ChatSettings) -> Path | None:
    """Returns the user's own GGUF file, which is used where it lies, or None if --chat does not name a file."""
    path = user_path(settings.chat)
    is_hub_name = ":" in settings.chat[2:]  # an earlier colon is a Windows drive's
    if path.is_file() or (path.suffix == ".gguf" and not is_hub_name):
        return first_part(existing_file(path, "Give --chat a GGUF file, or a hub name such as owner/repo."))
    return None


def chat_models(settings: ChatSettings) -> list[Model]:
    """Returns the models that `talk loop` may host, best first."""
    if settings.chat_url or chat_file(settings):
        return []
    names = [settings.chat] if settings.chat else CHAT_MODELS
    return [Model("chat", name, models_root(settings), partial(_build_chat, name)) for name in names]


def _build_chat(name: str, into: Path, afresh: bool) -> None:
    """Downloads `owner/repo[:part of a file name]` with all its parts, converting it if the repository has no GGUF."""
    from talk.models import hub

    repo, _, wanted = name.partition(":")
    files = [file for file in hub.file_names(repo) if file.endswith(".gguf") and "mmproj" not in file]
    if not files:
        from talk.assistant.chat import gguf_conversion

        gguf_conversion.convert(partial(download, repo, afresh=afresh), into / "model.gguf")
        return
    matching = [file for file in files if (wanted or DEFAULT_QUANTIZATION).lower() in file.lower()]
    if wanted and not matching:
        raise TalkError(f"{repo} has no GGUF file with `{wanted}` in its name", f"It has: {', '.join(files)}.")
    chosen = matching[0] if matching else files[0]
    for part in part_names(chosen):
        download(repo, part, afresh, into).replace(into / stored_name(part))
