"""Which tool calls only read."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talk.hosts.hooks.effects import effect_of
from talk.hosts.install.allow_rules import CONVERSATION_COMMANDS

READS = r"""
ls -la *.py
cat a | grep -n 'x > y; rm z' | head -5
cd src && rg -n "def \w+\(" --glob '*.py' . 2>/dev/null
grep -r "end$" "$HOME/notes" 2>&1 || true
find . -name '*.py' -mtime -2 -not -path './.git/*'
sed -n '10,20p;/^class A/,+5p' talk/*.py
wc -l < notes.txt
cut -d, -f1 a | sort -rn | uniq -c
git status --short; git log --oneline -5
git -C ../other --no-pager diff HEAD^ -- src/*.py
git branch -a
git stash list
git config --get user.name
""".strip().splitlines()
CHANGES = r"""
rm a
ls; rm a
ls & rm a
ls &>/dev/null rm a
cat a | tee b
cat a > b
cat a >>b
cat a 2>b
cat a >&b
cat a >/dev/null/../../b
cat a <>b
cat <(rm a)
cat <<END
echo $(rm a)
echo "$(rm a)"
echo "`rm a`"
echo ${a:=b}
echo 'unclosed
(rm a)
./cat a
PATH=. cat a
env rm a
xargs rm
find . -delete
find . -del\ete
find . -de{lete,pth}
find . -exec rm '{}' +
find . -fprint b
find . $OPTION
find *
sed -i s/a/b/ a
sed -n 1p -i a
sed -n 'w b' a
sed -n '1p;e rm a' a
sort -uo b a
sort --out=b a
uniq a b
rg --pre rm x
fd -x rm
awk '{ system("rm a") }'
git commit
git diff --output=b
git grep -Orm x
git -c core.pager=rm log
git branch new
git branch -D old
git stash
git tag v1
git config user.name x
git reflog expire --all
talk install
talk unmute
talk speak -o a.wav Hello
talk listen --timeline a.html
talk listen; rm a
talk speak 'Done.' && git push
talk speak "$(rm a)"
talk listen > a
""".strip().splitlines()


def effect(line, tool="Bash"):
    return effect_of(tool, {"command": line})


@pytest.mark.parametrize("line", READS)
def test_a_command_that_reads(line):
    assert effect(line) == "reads"


@pytest.mark.parametrize("line", [*CHANGES, "ls\nrm a", "ls # it's\nrm a #'", "", None, ["rm", "a"]])
def test_a_command_that_may_change_something(line):
    assert effect(line) == "changes"


def test_tools_are_known_by_name():
    assert {effect_of(tool, {}) for tool in ("Read", "Grep", "Glob", "view_image")} == {"reads"}
    assert {effect("ls", tool) for tool in ("Edit", "Agent", "apply_patch", "mcp__db__read", "")} == {"changes"}


def test_the_conversation_commands_never_count_as_changes():
    assert {effect(command) for command in CONVERSATION_COMMANDS} == {"speaks", "exempt"}
    assert effect("talk speak --stay 'It’s done; $HOME > all.'") == "speaks"
    assert effect("talk speak --stay 'It is done; $HOME > all.'", "PowerShell") == "speaks"
    assert effect("talk speak 'It’; rm a; echo ’'", "PowerShell") == "changes"


@given(st.sampled_from(READS), st.sampled_from([";", " && ", " || ", " | ", "\n"]), st.sampled_from(CHANGES))
def test_a_change_anywhere_in_a_list_counts(reads, separator, changes):
    assert effect(reads + separator + changes) == "changes"


STARTS = ["cat a", "echo ", "find . ", "sed -n 1p a", "sort a", "uniq", "ls"]
PIECES = [
    *" '\"\\;|&<>$`()#*{}\n",
    *["rm a", " b", " a", " -delete", " -i", " -o", " 2>&1", " >/dev/null", "$X", "';rm a;'", '";rm a;"', "|sort"],
]


@pytest.mark.skipif(not shutil.which("bash"), reason="it needs bash")
@settings(max_examples=1000)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_a_real_shell_changes_nothing_with_what_is_said_to_read(start, rest):
    if effect(start + rest) != "reads":
        return
    files = {"a": "2\n1\n", "-delete": "", "-i": "", "-ob": ""}  # a wildcard would make options of these
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_text(content)
        variables = {"PATH": "/usr/bin:/bin", "X": " -delete"}
        subprocess.run(["bash", "-c", start + rest], cwd=folder, env=variables, input=b"", capture_output=True)
        assert {path.name: path.read_text() for path in Path(folder).iterdir()} == files
