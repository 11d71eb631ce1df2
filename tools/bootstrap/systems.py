"""The systems for which talk's libraries have builds. Any other is refused before anything is downloaded."""

from __future__ import annotations

import platform

from bootstrap.console import SetupError, output_of

OLDEST_MACOS = 14
OLDEST_GLIBC = (2, 28)
SUPPORTED = (
    "It runs on macOS 14 or later with Apple silicon, on x64 Windows, "
    "and on x86-64 or Arm64 Linux with glibc 2.28 or later."
)


def refuse_unsupported() -> None:
    if lack := _missing_build():
        raise SetupError(f"talk cannot run here, as {lack}", SUPPORTED)


def _missing_build() -> str:
    system = platform.system()
    machine = platform.machine().lower()
    if system == "Darwin":
        # A Python for Intel runs on Apple silicon too, and reports Intel there.
        if machine != "arm64" and output_of("/usr/sbin/sysctl", "-n", "hw.optional.arm64") != "1":
            return "onnxruntime has no build for Intel Macs"
        # An old Python reports 10.16 for every later macOS.
        version = output_of("/usr/bin/sw_vers", "-productVersion") or platform.mac_ver()[0]
        if version and _numbers(version)[0] < OLDEST_MACOS:
            return f"onnxruntime has no build for macOS {version}"
    if system == "Windows" and machine == "arm64":
        return "piper-tts has no build for Windows on Arm"
    if system == "Linux":
        library, version = platform.libc_ver()
        if machine not in ("x86_64", "aarch64"):
            return f"onnxruntime has no build for Linux on {machine}"
        if library == "musl" or (library == "glibc" and _numbers(version) < OLDEST_GLIBC):
            return f"onnxruntime has no build for Linux with {library} {version}"
    return ""


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2])
