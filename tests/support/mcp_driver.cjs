// The official TypeScript client of MCP, driven as mcp_driver.py describes. NODE_PATH must lead to its package.
const { createInterface } = require("node:readline");
const { pathToFileURL } = require("node:url");
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function call(client, [name, given], signal) {
  let progress = 0;
  try {
    const result = await client.callTool({ name, arguments: given }, { signal, onprogress: () => progress++ });
    console.log(JSON.stringify({ ...result, progress }));
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function main() {
  const [command, ...args] = process.argv.slice(2);
  const client = new Client({ name: "node", version: "1" }, { capabilities: { roots: {} } });
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(process.env.ROOT).href }] }));
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  await client.listTools(); // from then on it checks each result against its tool's schema
  let latest;
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    if (order === "cancel") {
      latest.abort();
    } else {
      latest = new AbortController();
      call(client, order, latest.signal);
    }
  }
  await client.close();
}

main();
