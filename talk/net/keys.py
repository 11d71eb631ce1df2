"""Finding a key, and keeping it out of what is shown."""

import re
import subprocess
import sys

from talk.errors import TalkError

KEYCHAIN_WAIT_S = 30  # the system may ask the user first
QUOTED_CHARACTERS = 4  # providers quote about so many from each end of a key


def required_key(given: str, variable: str) -> str:
    """Returns the key from the settings, or else from the system's keychain, under the variable's name."""
    key = given or _from_keychain(variable)
    if key:
        return key
    raise TalkError(f"there is no {variable}", f"Set it, or store it in the system's keychain as {variable}.")


def checked_key(key: str, variable: str) -> str:
    """Returns the key, and raises if it has a character that is not printable ASCII."""
    if not (key.isascii() and key.isprintable()):
        raise TalkError(f"{variable} has a character that no key has", "Copy it again, without quotes.")
    return key


def _from_keychain(name: str) -> str:
    """Returns the password that is stored under the name, or an empty text if there is none."""
    try:
        if sys.platform == "darwin":  # there `keyring` finds an entry only by its account too
            command = ["security", "find-generic-password", "-s", name, "-w"]
            result = subprocess.run(command, capture_output=True, text=True, timeout=KEYCHAIN_WAIT_S)
            return result.stdout.strip()
        import keyring

        found = keyring.get_credential(name, None)
        return found.password.strip() if found else ""
    except Exception:  # no keychain, or a locked one: each back end has errors of its own
        return ""


def without_key(text: str, key: str) -> str:
    """Returns the text with `[key]` in place of the key, and of each word that has one of its ends or a masked key."""
    if not key:
        return text
    fragments = (key[: 2 * QUOTED_CHARACTERS], key[-QUOTED_CHARACTERS:], "***")
    any_fragment = "|".join(map(re.escape, fragments))
    text = text.replace(key, "[key]")
    return re.sub(rf"(?<!\S)\S*(?:{any_fragment})\S*", "[key]", text)
