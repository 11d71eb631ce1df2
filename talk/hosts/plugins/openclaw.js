const hooks = new Hooks("openclaw");
const roots = new Map(); // for each subagent's session, the one that the user talks to
const RELAY_TOOL = "tool_call"; // it only calls another tool, which comes to the hooks itself

function callOf({ toolCallId, toolName, params }, { sessionKey }) {
  const root = roots.get(sessionKey) ?? sessionKey;
  return { root, session: sessionKey, id: toolCallId, tool: toolName, input: params };
}

function register(api) {
  api.on("model_call_started", ({ sessionKey }) => hooks.noteRequest(sessionKey));
  api.on("resolve_exec_env", ({ sessionKey }) => ({ OPENCLAW_TALK_SESSION: sessionKey }));
  api.on("subagent_spawned", ({ childSessionKey }, { requesterSessionKey }) => {
    roots.set(childSessionKey, roots.get(requesterSessionKey) ?? requesterSessionKey);
  });
  api.on(
    "before_tool_call",
    async (event, context) => {
      if (event.toolName === RELAY_TOOL) return undefined;
      const denial = await hooks.denialOf(callOf(event, context));
      return denial ? { block: true, blockReason: denial } : undefined;
    },
    { timeoutMs: HOOK_TIMEOUT_MS }, // the usual 15 s are less than a call may be held
  );
  // This hook cannot add to a result, so talk hands over no words here. It only learns that the call has ended.
  api.on("after_tool_call", (event, context) => hooks.wordsDuring(callOf(event, context)));
}

export default { id: "talk-hooks", name: "talk", register };
