"""Each real host, run without a screen against the scripted model, and stepped by the test one answer at a time."""

import json
import os
import queue
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from tests.support.scripted_model import Call, Script, ScriptedModel

PROMPT = "Let's talk."
PATIENCE_S = 180


class Agent:
    """A subclass gives the host's `name`, its `configure`, and its calls for the `skill` and the `shell`."""

    program = ""  # where it is not the name
    uses_mcp = False

    def __init__(self, folder, variables):
        self.home, self.project, self.log = folder / "home", folder / "project", folder / "host.log"
        folders = {"HOME": self.home, "TMPDIR": folder / "tmp", "TALK_RUNTIME_DIR": folder / "run"}
        for each in (self.project, *folders.values()):
            each.mkdir(0o700)
        self.env = {name: str(each) for name, each in folders.items()} | variables
        self.env["PYTHONPATH"] = str(Path(__file__).parents[2])  # this checkout, whichever one is installed
        self.env |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
        # Codex and Hermes run commands in a login shell, which on Debian begins with a PATH of its own.
        self.put(".profile", 'export PATH="$HOME/.local/bin:$PATH"\n')
        self.model, self.process = ScriptedModel(), None
        self.command = [self.program or self.name, *self.configure(self.model.url)]

    def put(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def add_settings(self, name, **more):
        path = self.home / name
        self.put(name, (json.loads(path.read_bytes()) if path.exists() else {}) | more)

    def talk(self, *arguments):
        """As the user would, in a terminal of their own."""
        return subprocess.run(["talk", *arguments], env=self.env, cwd=self.project, capture_output=True, text=True)

    def start(self, *options):
        done = self.talk("install", "--command", "--host", self.name, *options)
        assert done.returncode == 0, done
        with self.log.open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(
                self.command, env=self.env, cwd=self.project, start_new_session=True, **streams
            )
        return self.request()

    def request(self):
        deadline = time.monotonic() + PATIENCE_S
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(queue.Empty):
                return self.model.requests.get(timeout=0.1)
        raise AssertionError(f"{self.name} asked the model nothing more:\n{self.log.read_text()[-3000:]}")

    def answer(self, answer):
        print(f"model: {answer}")
        self.model.answers.put(answer)

    def run(self, command):
        self.answer(self.shell(command))

    def use_mcp(self):
        self.add_mcp_server()
        self.uses_mcp = True

    def converse(self, verb, text=""):
        """Has the model listen or speak, as the skill says or else over MCP."""
        if self.uses_mcp:
            self.answer(self.mcp_call(verb, text=text) if text else self.mcp_call(verb))
        else:
            self.run(f"talk {verb} --stay '{text}'" if text else f"talk {verb} --stay")

    def result(self):
        """What the model gets to read of its last answer, polling as the skill says where the host yields early."""
        news = [self.request().news]
        while call := self.poll(news[-1]):
            self.answer(call)
            news.append(self.request().news)
        print(f"{self.name}: {news}"[:2000])
        return "\n".join(news)

    def poll(self, news):
        return None

    def allow_changes(self):
        """Lets `touch` and the host's tool for writing a file run unasked, where they would not."""

    def mcp_server(self):
        """A host passes few variables on to a server, so those that lead to the virtual room are named."""
        passed_on = ("TALK_", "PULSE_", "PYTHONPATH")
        variables = {name: value for name, value in self.env.items() if name.startswith(passed_on)}
        return {"command": "talk", "args": ["mcp"], "env": variables}

    def hand_back(self, text):
        """The answer by which a subagent returns."""
        return text

    def finish(self, text):
        self.answer(text)
        assert self.process.wait(PATIENCE_S) == 0, self.log.read_text()

    def close(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.talk("service", "stop")
        self.model.shutdown()
        self.model.server_close()


class Claude(Agent):
    name, session_variable = "claude", "CLAUDE_CODE_SESSION_ID"

    def configure(self, url):
        self.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "x"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        return ["-p", PROMPT]

    def allow_changes(self):
        self.command += ["--allowedTools", "Bash(touch *)", "Write"]

    def edit(self, name):
        return Call("Write", {"file_path": str(self.project / name), "content": "made"})

    def needing_approval(self, command="touch made"):
        return self.shell(command)

    def subagent(self):
        return Call("Agent", {"description": "Work", "prompt": "Make the files.", "run_in_background": False})

    def skill(self):
        return Call("Skill", {"skill": "talk"})

    def shell(self, command):
        return Call("Bash", {"command": command})


class SandboxedClaude(Claude):
    def configure(self, url):
        sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
        self.put(".claude/settings.json", {"permissions": {"allow": ["Bash"]}, "sandbox": sandbox})
        return super().configure(url)


class Codex(Agent):
    name, session_variable = "codex", "CODEX_THREAD_ID"

    def configure(self, url):
        provider = f'name = "fake"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
        self.put(".codex/config.toml", f'model = "m"\nmodel_provider = "fake"\n[model_providers.fake]\n{provider}')
        asking = ["-c", 'approval_policy="on-request"']  # as on a screen; `exec` would never ask
        return ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *asking, PROMPT]

    def skill(self):
        return self.shell(f"cat {self.home}/.agents/skills/talk/SKILL.md")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def allow_changes(self):
        self.command += ["--sandbox", "workspace-write"]

    def edit(self, name):
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {name}\n+made\n*** End Patch\nEND")

    def needing_approval(self, command="touch made"):
        lifted = {"sandbox_permissions": "require_escalated", "justification": "May I make a file?"}
        return Call("exec_command", {"cmd": command, **lifted})

    def poll(self, news):
        running = re.search(r"Process running with session ID (\d+)", news)
        return running and Call("write_stdin", {"session_id": int(running[1]), "chars": "", "yield_time_ms": 30_000})


class CodeModeCodex(Codex):
    """Its model calls the tools from JavaScript."""

    def configure(self, url):
        return [*super().configure(url), "--enable", "code_mode"]

    def shell(self, command):
        arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
        return Script(f"text((await tools.exec_command({arguments})).output)")


class OpenCode(Agent):
    name = "opencode"

    def configure(self, url):
        options = {"baseURL": f"{url}/v1", "apiKey": "x"}
        provider = {"fake": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}}
        # By default it runs anything, which would leave talk's rules untested.
        permission = {"bash": {"*": "ask", "cat *": "allow", "touch *": "allow"}}
        self.put(".config/opencode/opencode.json", {"provider": provider, "permission": permission})
        self.env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
        self.env["npm_config_offline"] = "true"  # before it loads a plug-in, it tries to fetch its own library
        return ["run", "-m", "fake/m", PROMPT]

    def skill(self):
        return Call("skill", {"name": "talk"})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "A command"})

    def edit(self, name):
        return Call("write", {"filePath": str(self.project / name), "content": "made"})

    def subagent(self):
        return Call("task", {"description": "Work", "prompt": "Make the files.", "subagent_type": "general"})

    def add_mcp_server(self):
        server = {"type": "local", "command": ["talk", "mcp"]}
        self.add_settings(".config/opencode/opencode.json", mcp={"talk": server})

    def mcp_call(self, tool, **arguments):
        return Call(f"talk_{tool}", arguments)


class OpenClaw(Agent):
    name = "openclaw"

    def configure(self, url):
        models = [{"id": "m", "name": "m"}]
        provider = {"baseUrl": f"{url}/v1", "apiKey": "x", "api": "openai-completions", "models": models}
        defaults = {"model": "fake/m", "workspace": str(self.project)}
        self.put(
            ".openclaw/openclaw.json", {"models": {"providers": {"fake": provider}}, "agents": {"defaults": defaults}}
        )
        return ["agent", "--local", "--session-id", "test", "--message", PROMPT]

    def skill(self):
        return Call("read", {"path": f"{self.home}/.agents/skills/talk/SKILL.md"})

    def shell(self, command):
        return Call("exec", {"command": command, "yieldMs": 120_000})

    def edit(self, name):
        return Call("write", {"path": str(self.project / name), "content": "made"})

    def add_mcp_server(self):
        self.add_settings(".openclaw/openclaw.json", mcp={"servers": {"talk": self.mcp_server()}})

    def mcp_call(self, tool, **arguments):
        return Call("tool_call", {"id": f"talk__{tool}", "args": arguments})


class Hermes(Agent):
    name = "hermes"

    def configure(self, url):
        model = f"provider: custom\n  base_url: {url}/v1\n  default: m\n  context_length: 128000"
        self.put(".hermes/config.yaml", f"model:\n  {model}\n")
        return ["chat", "--quiet", "-q", PROMPT]

    def skill(self):
        return Call("skill_view", {"name": "talk"})

    def shell(self, command):
        return Call("terminal", {"command": command})

    def edit(self, name):
        return Call("write_file", {"path": str(self.project / name), "content": "made"})

    def subagent(self):
        return Call("delegate_task", {"goal": "Make the files."})

    def add_mcp_server(self):
        with (self.home / ".hermes/config.yaml").open("a") as settings:
            print(f"mcp_servers: {json.dumps({'talk': self.mcp_server()})}", file=settings)

    def mcp_call(self, tool, **arguments):
        return Call(f"mcp__talk__{tool}", arguments)


class OpenCode2(OpenCode):
    program = "opencode2"

    def configure(self, url):
        return [*super().configure(url), "--standalone"]

    def start(self, *options):
        """It does not wait for an MCP server, whose tools it adds to a later request."""
        request = super().start(*options)
        deadline = time.monotonic() + PATIENCE_S
        while self.uses_mcp and "tools.talk." not in request.text:
            assert time.monotonic() < deadline, "it never connected"
            self.answer([1.0, Call("execute", {"code": "return 1"})])
            request = self.request()
        return request

    def skill(self):
        return Call("skill", {"id": "talk"})

    def shell(self, command):
        return Call("shell", {"command": command})

    def edit(self, name):
        return Call("write", {"path": str(self.project / name), "content": "made"})

    def subagent(self):
        return Call("subagent", {"description": "Work", "prompt": "Make the files.", "agent": "general"})

    def mcp_call(self, tool, **arguments):
        return Call("execute", {"code": f"return await tools.talk.{tool}({json.dumps(arguments)})"})


class Gemini(Agent):
    name = "gemini"

    def configure(self, url):
        self.put(".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        self.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "x", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        self.allow("cat")
        return ["-m", "m", "-p", PROMPT]

    def allow(self, program):
        rule = f'toolName = "run_shell_command"\ncommandPrefix = "{program}"\ndecision = "allow"\npriority = 5'
        self.put(f".gemini/policies/{program}.toml", f"[[rule]]\n{rule}\n")

    def allow_changes(self):
        self.allow("touch")
        self.command += ["--approval-mode", "auto_edit"]

    def edit(self, name):
        return Call("write_file", {"file_path": str(self.project / name), "content": "made"})

    def subagent(self):
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": "Make the files."})

    def hand_back(self, text):
        return Call("complete_task", {"result": {"response": text}})

    def add_mcp_server(self):
        self.add_settings(".gemini/settings.json", mcpServers={"talk": self.mcp_server() | {"trust": True}})

    def mcp_call(self, tool, **arguments):
        return Call(f"mcp_talk_{tool}", arguments)

    def skill(self):
        return Call("activate_skill", {"name": "talk"})

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


class Copilot(Agent):
    name = "copilot"

    def configure(self, url):
        self.env |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "m", "COPILOT_OFFLINE": "true"}
        return ["-p", PROMPT, "--allow-tool=shell(talk:*)"]

    def allow_changes(self):
        self.command += ["--allow-tool=shell(touch)", "--allow-tool=write"]

    def edit(self, name):
        return Call("create", {"path": str(self.project / name), "file_text": "made"})

    def subagent(self):
        return Call("task", {"description": "Work", "prompt": "Go.", "agent_type": "general-purpose", "name": "w"})

    def add_mcp_server(self):
        self.put(".copilot/mcp-config.json", {"mcpServers": {"talk": self.mcp_server() | {"tools": ["*"]}}})
        self.command.append("--allow-tool=talk")

    def mcp_call(self, tool, **arguments):
        return Call(f"talk-{tool}", arguments)

    def skill(self):
        return Call("skill", {"skill": "talk"})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "A command", "initial_wait": 120})
