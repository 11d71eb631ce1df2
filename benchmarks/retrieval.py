"""`retrieval.py`: how long a search over 10,000 passages takes, and how often it finds the right one.

Thirty passages are a made-up staff handbook. The rest are the first lines of docstrings, from Python's own library and
the installed packages. The questions and their answers are model-labelled. The index is kept for the next run.
"""

import json
import os
import re
import shutil
import sysconfig
import tempfile
import time
from pathlib import Path

import numpy as np

from talk.assistant.knowledge.search import Knowledge, load_knowledge
from talk.settings.load import load_settings

PASSAGES = 10_000
HANDBOOK = Path(__file__).with_name("handbook.md")
QUESTIONS = {
    "Where can I put my vehicle while I'm at the office?": "Parking",
    "How much vacation do I get?": "Annual leave",
    "I've caught the flu, what should I do?": "Illness",
    "We're expecting a baby. How long can I be away?": "New parents",
    "When do we get paid?": "Salary",
    "How do I get money back for a taxi I took for work?": "Expenses",
    "Can I fly business to New York?": "Flights",
    "How does a client get on the wifi?": "Wireless network",
    "Somebody stole my computer.": "Lost equipment",
    "I can't log in any more.": "Passwords",
    "Where do we go if the building is burning?": "Fire",
    "When can I have lunch?": "Canteen",
    "May I bring my puppy?": "Animals",
    "Do I have to be in the office every day?": "Remote work",
    "Is there a budget for learning?": "Training",
    "How do I quit my job?": "Leaving",
    "Do I get a reward if my friend joins the company?": "Referrals",
    "How many people have to sign off on my change?": "Code review",
    "A buyer wants their money back. Is that allowed?": "Refunds",
    "A reporter rang me. What do I tell her?": "Press",
}
UNRELATED = ("Hello there.", "Thanks a lot.", "Tell me a joke.", "What is the capital of France?", "Who wrote Hamlet?")


def found(knowledge: Knowledge, question: str) -> list[str]:
    return [each.text.partition("\n")[0].removeprefix("Handbook: ") for each in knowledge.search(question)]


def write_corpus(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(HANDBOOK, folder / HANDBOOK.name)
    wanted, lines = PASSAGES - HANDBOOK.read_text("utf-8").count("\n## "), {}
    for path in (
        path for place in ("stdlib", "purelib") for path in sorted(Path(sysconfig.get_path(place)).rglob("*.py"))
    ):
        lines |= dict.fromkeys(re.findall(r'"""\s*([A-Z][\w ,\'-]{30,90}\.)', path.read_text("utf-8", "replace")))
        if len(lines) >= wanted:
            break
    (folder / "docstrings.md").write_text("".join(f"# \n{line}\n" for line in list(lines)[:wanted]), "utf-8")


def main() -> None:
    folder = Path(tempfile.gettempdir()) / f"talk-retrieval-{os.getuid()}"
    os.environ["XDG_STATE_HOME"] = str(folder / "state")
    write_corpus(folder / "corpus")
    began = time.perf_counter()
    knowledge = load_knowledge(load_settings({"knowledge": str(folder / "corpus")}))
    indexing_s, times, first, in_three = time.perf_counter() - began, [], 0, 0
    for question, answer in QUESTIONS.items():
        time.sleep(0.1)  # as in a conversation, where the caches are cold
        began = time.perf_counter()
        titles = found(knowledge, question)
        times.append(1000 * (time.perf_counter() - began))
        first, in_three = first + (titles[:1] == [answer]), in_three + (answer in titles)
        print(f"{'ok  ' if answer in titles else 'MISS'} {question}  ->  {titles}")
    result = {
        "passages": len(knowledge.passages),
        "indexing_s": round(indexing_s, 1),
        "median_ms": round(float(np.median(times)), 1),
        "worst_ms": round(max(times), 1),
        "first": first,
        "in_prompt": in_three,
        "n": len(QUESTIONS),
        "unrelated_given_passages": f"{sum(bool(knowledge.search(each)) for each in UNRELATED)} of {len(UNRELATED)}",
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
