"""Finds the real cause of a failure in what pip, venv or uv printed."""

import platform
import re
import shutil
import tempfile

from bootstrap.console import SetupError
from bootstrap.project import ROOT, VERSION

LEAST_FREE = 1_000_000  # bytes

_FULL = re.compile(r"No space left|Disk quota exceeded|not enough space on the disk")
_DENIED = re.compile(r"Permission denied|Read-only file system|Access is denied")
_UNTRUSTED = re.compile(r"CERTIFICATE_VERIFY_FAILED|invalid peer certificate")
_OFFLINE = re.compile(
    r"(?i)connection ?(broken|refused|reset|aborted|error|interrupted)|failed to (connect|establish|resolve)"
    r"|could not connect|timed out|ProxyError|network is unreachable|dns error|error sending request"
    r"|incomplete.download"
)
_REFUSED = re.compile(r"Could not fetch URL http\S+: (?!404)(\d{3})|HTTP (?:status \D*|error )(\d{3})")
_MISSING = re.compile(r"No matching distribution found for ([\w.-]+)|for your environment:\s+([\w.-]+)")


def explained(task: str, output: str, other_way: str = "", log: str = "") -> SetupError:
    """`task` completes "cannot ...". `other_way` is a further remedy, and `log` is pip's."""

    def error(cause: str, remedy: str) -> SetupError:
        return SetupError(f"cannot {task}: {cause}", f"{remedy} {other_way}".strip())

    places = (str(ROOT), tempfile.gettempdir())
    if _FULL.search(output) or any(shutil.disk_usage(place).free < LEAST_FREE for place in places):
        remedy = f"Free about 1 GB for {' and '.join(places)}, and run this again."
        return SetupError(f"cannot {task}: the disk is full", remedy)
    missing = _MISSING.search(output)
    library = (missing[1] or missing[2]) if missing else ""
    # One index may be down while another has answered, so the library's own page decides.
    page = re.sub(r"[-_.]+", "-", library).lower()
    was_listed = bool(library and re.search(rf"Fetched page http\S+/{page}/", log))
    if not was_listed:
        if _UNTRUSTED.search(output):
            remedy = "If a proxy inspects your traffic, name its certificate in PIP_CERT and SSL_CERT_FILE."
            return error("the server's certificate is not trusted", remedy)
        if refusal := _REFUSED.search(log + output):
            return error(f"the server answered HTTP {refusal[1] or refusal[2]}", "Check your proxy or mirror.")
        if _OFFLINE.search(output):
            return error("the network cannot be reached", "Connect, or set HTTPS_PROXY, and run this again.")
    if library:
        system = f"{platform.system()} {platform.machine()}"
        remedy = "docs/install.md lists the supported systems. If pip uses a mirror, check that it is up to date."
        return error(f"the package index has no build of {library} for Python {VERSION} on {system}", remedy)
    if _DENIED.search(output):
        return error("a folder is not writable", f"Check the permissions of {ROOT}.")
    last_lines = " ".join(line.strip() for line in output.strip().splitlines()[-3:])
    return error(last_lines.rstrip(".") or "it gave no reason", "Mend that, and run this again.")
