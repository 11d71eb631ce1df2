"""The connection to xAI, which its recognizer and its voices set up alike."""

from talk.net.http import HttpClient
from talk.net.keys import required_key
from talk.net.provider import Provider
from talk.settings.providers import XaiSettings


def xai_client(settings: XaiSettings, url: str, url_name: str) -> HttpClient:
    """Returns a client for the route at `url`. `url_name` is the variable that sets it."""
    key = required_key(settings.xai_api_key, "XAI_API_KEY")
    provider = Provider(settings, "xAI", url, url_name, key, "XAI_API_KEY")
    base_path = provider.url.path.rpartition("/")[0]
    return HttpClient(provider, probe=f"{base_path}/tts/voices")
