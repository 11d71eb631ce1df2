"""The programs that are known to change nothing, and the arguments with which that holds."""

import re
from collections.abc import Callable, Sequence

from talk.hosts.hooks.shell import Word


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# No argument makes one of these write a file or run a program.
ALWAYS = _names(
    "basename cat cd cmp column comm cut df diff dirname du echo egrep false fgrep fold grep head id jq ls md5sum nl "
    "od paste printenv ps pwd readlink realpath rev seq sha1sum sha256sum stat tac tail tr true type uname wc which "
    "whoami"
)
# These write or run something only with certain options: the short ones by their letters, and then the long ones.
UNSAFE_OPTIONS = {
    "rg": ("", "--pre --hostname-bin"),
    "fd": ("xX", "--exec --exec-batch"),
    "sort": ("o", "--output --compress-program"),
    "tree": ("oR", ""),
    "file": ("C", "--compile"),
}
FIND_OPTIONS = _names(
    "-H -L -P -a -and -depth -empty -false -group -iname -ipath -iregex -links -ls -maxdepth -mindepth -mmin -mtime "
    "-name -newer -newermt -not -o -or -path -perm -print -print0 -printf -prune -quit -readable -regex -regextype "
    "-size -true -type -user -wholename -xdev"
)
GIT_READS = _names(
    "blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files ls-tree merge-base name-rev "
    "rev-list rev-parse shortlog show show-ref status"
)
GIT_UNSAFE_OPTIONS = ("O", "--output --open-files-in-pager --ext-diff")
# These subcommands read only when each of their arguments is one of those listed.
GIT_LISTINGS = {
    "branch": _names("-a --all -r --remotes -v -vv --verbose --list --show-current --merged --no-merged"),
    "tag": _names("-l --list -n"),
    "remote": _names("-v --verbose"),
    "reflog": _names("show"),
}
GIT_READING_VERBS = {
    "stash": _names("list show"),
    "worktree": _names("list"),
    "config": _names("--get --get-all --list -l get list"),
}
_PLAIN_PATH = re.compile(r"[\w./~ -]+")
_SED_ADDRESS = r"(?:\d+|\$|/[\w ^.*:=(),-]*\$?/)"
_SED_PRINTS = re.compile(rf"(?:{_SED_ADDRESS}(?:,(?:{_SED_ADDRESS}|\+\d+))?[pq](?:; ?|$))+")


def is_read_only(command: Sequence[Word]) -> bool:
    """Whether a simple command surely changes nothing. A program that is named by its path could be any."""
    program, *arguments = (word.text for word in command)
    if program in ALWAYS:
        return True
    if any(word.may_hide_option for word in command):
        return False
    if program in UNSAFE_OPTIONS:
        return not _has_option(arguments, *UNSAFE_OPTIONS[program])
    return program in _CHECKS and _CHECKS[program](arguments)


def _has_option(arguments: list[str], letters: str, long_options: str) -> bool:
    """Short options may be run together, and long ones cut short."""
    for argument in arguments:
        name = argument.partition("=")[0]
        if name.startswith("--"):
            if name != "--" and any(option.startswith(name) for option in long_options.split()):
                return True
        elif name.startswith("-") and any(letter in argument for letter in letters):
            return True
    return False


def _find_only_reads(arguments: list[str]) -> bool:
    options = [argument for argument in arguments if argument.startswith("-") and not argument[1:2].isdecimal()]
    return FIND_OPTIONS.issuperset(options)


def _sed_only_reads(arguments: list[str]) -> bool:
    """A script can write files and run programs, so only one that prints lines passes."""
    operands = [argument for argument in arguments if argument not in ("-n", "-E")]
    if not operands or any(operand.startswith("-") for operand in operands):
        return False
    return bool(_SED_PRINTS.fullmatch(operands[0]))


def _uniq_only_reads(arguments: list[str]) -> bool:
    """Its second file is its output."""
    return all(argument in ("-c", "-d", "-i", "-u") for argument in arguments)


def _git_only_reads(arguments: list[str]) -> bool:
    if arguments[1:] and arguments[0] == "-C" and _PLAIN_PATH.fullmatch(arguments[1]):
        arguments = arguments[2:]
    if arguments[:1] == ["--no-pager"]:
        arguments = arguments[1:]
    if not arguments or _has_option(arguments, *GIT_UNSAFE_OPTIONS):
        return False
    subcommand, *rest = arguments
    if subcommand in GIT_LISTINGS:
        return GIT_LISTINGS[subcommand].issuperset(rest)
    if subcommand in GIT_READING_VERBS:
        return bool(rest) and rest[0] in GIT_READING_VERBS[subcommand]
    return subcommand in GIT_READS


_CHECKS: dict[str, Callable[[list[str]], bool]] = {
    "find": _find_only_reads,
    "git": _git_only_reads,
    "sed": _sed_only_reads,
    "uniq": _uniq_only_reads,
}
