"""Finding a key, and keeping it out of what is shown."""

import re
import subprocess
import sys

from talk.errors import TalkError

KEYCHAIN_WAIT_S = 30  # the system may ask the user first
TELLING = 4  # characters: providers quote about so many from each end of a key


def required_key(given: str, variable: str) -> str:
    """From the settings, or else from the system's keychain, under the variable's name."""
    if key := given or _from_keychain(variable):
        return key
    raise TalkError(f"there is no {variable}", f"Set it, or store it in the system's keychain as {variable}.")


def checked_key(key: str, variable: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise TalkError(f"{variable} has a character that no key has", "Copy it again, without quotes.")
    return key


def _from_keychain(name: str) -> str:
    try:
        if sys.platform == "darwin":  # there `keyring` finds an entry only by its account too
            command = ["security", "find-generic-password", "-s", name, "-w"]
            return subprocess.run(command, capture_output=True, text=True, timeout=KEYCHAIN_WAIT_S).stdout.strip()
        import keyring

        found = keyring.get_credential(name, None)
        return found.password.strip() if found else ""
    except Exception:  # no keychain, or a locked one: each back end has errors of its own
        return ""


def without_key(text: str, key: str) -> str:
    if not key:
        return text
    ends = "|".join(map(re.escape, (key[: 2 * TELLING], key[-TELLING:], "***")))
    return re.sub(rf"(?<!\S)\S*(?:{ends})\S*", "[key]", text.replace(key, "[key]"))
