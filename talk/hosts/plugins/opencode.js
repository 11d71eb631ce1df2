const hooks = new Hooks("opencode");

/** Follows a subagent's session up to the one that the user talks to. */
async function rootOf(session, parentOf) {
  const parent = await parentOf(session);
  return parent ? rootOf(parent, parentOf) : session;
}

async function throwIfDenied(call) {
  const denial = await hooks.denialOf(call);
  if (denial) throw new Error(denial);
}

/** The entry point for OpenCode 1. */
async function server({ client }) {
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data?.parentID;
  const callOf = async ({ sessionID, callID, tool }, input) => {
    return { root: await rootOf(sessionID, parentOf), session: sessionID, id: callID, tool, input };
  };
  return {
    "chat.params": async ({ sessionID }) => hooks.noteRequest(sessionID),
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },
    "tool.execute.before": async (event, { args }) => throwIfDenied(await callOf(event, args)),
    "tool.execute.after": async (event, result) => {
      const words = await hooks.wordsDuring(await callOf(event, event.args));
      if (!words) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: words }); // an MCP tool's result
      else result.output += `\n\n${words}`;
    },
  };
}

/** A script's own calls come to the hooks one by one, and `fetch` is all that it can do besides. */
function onlyCallsTools({ tool, input }) {
  return tool === "execute" && !String(input?.code).includes("fetch");
}

/** The entry point for OpenCode 2. */
async function setup(context) {
  const parentOf = async (sessionID) => (await context.session.get({ sessionID })).parentID;
  const callOf = async ({ sessionID, id, tool, input }) => {
    return { root: await rootOf(sessionID, parentOf), session: sessionID, id, tool, input };
  };
  await context.session.hook("context", ({ sessionID }) => hooks.noteRequest(sessionID));
  await context.tool.hook("execute.before", async (event) => {
    if (!onlyCallsTools(event)) await throwIfDenied(await callOf(event));
  });
  await context.tool.hook("execute.after", async (event) => {
    if (onlyCallsTools(event)) return;
    const words = await hooks.wordsDuring(await callOf(event));
    if (words) await context.session.synthetic({ sessionID: event.sessionID, text: words });
  });
}

export default { id: "talk", server, setup };
