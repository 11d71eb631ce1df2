// Written by `talk install --hooks`, and removed by `talk uninstall`.
// It passes each tool call to `talk hook`, which decides whether the call must wait for the user to finish speaking.
import { execFile } from "node:child_process";

const TALK = "talk";
const HOOK_TIMEOUT_MS = 120_000;

/** Reports one host's tool calls to `talk hook`, in the form of Claude Code's hook events. */
class Hooks {
  #host;
  #askedAt = new Map();

  constructor(host) {
    this.#host = host;
  }

  /** Notes a request to the model, which has then read all that it was told until now. */
  noteRequest(session) {
    this.#askedAt.set(session, Date.now() / 1000);
  }

  /** Returns why the call may not run, or undefined if it may. */
  async denialOf(call) {
    return (await this.#run("PreToolUse", call)).permissionDecisionReason;
  }

  /** Returns what the user has said during the call, or undefined. */
  async wordsDuring(call) {
    return (await this.#run("PostToolUse", call)).additionalContext;
  }

  /** `root` is the session that the user talks to. It differs from `session` for a subagent's call. */
  #run(name, { root, session, id, tool, input }) {
    const event = {
      hook_event_name: name,
      session_id: root,
      agent_id: session === root ? undefined : session,
      asked_at: this.#askedAt.get(session),
      tool_use_id: id,
      tool_name: tool,
      tool_input: input,
    };
    return new Promise((resolve) => {
      // As in other hosts, a hook that cannot start or gives no answer lets the call run.
      const hook = execFile(TALK, ["hook", this.#host], { timeout: HOOK_TIMEOUT_MS, windowsHide: true }, (_, out) => {
        try {
          resolve(JSON.parse(out).hookSpecificOutput);
        } catch {
          resolve({});
        }
      });
      hook.stdin.on("error", () => {});
      hook.stdin.end(JSON.stringify(event));
    });
  }
}
