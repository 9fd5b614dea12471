// The official client, driven by lines on stdin: "list", or a tool's name and its arguments as JSON.
// Usage: node client.mjs COMMAND [ARG...]. It must lie beside the node_modules that holds the SDK.
// ENTRY_ENV is the entry's `env`, as JSON. With REVISION it speaks that revision, of 2026 or later. With FORMS it prints
// each elicitation, and the next line is the form's answer, or else "decline", "cancel" or "fail".
import { createInterface } from "node:readline";

const { ENTRY_ENV = "{}", REVISION, FORMS } = process.env;
const { Client } = await import(REVISION ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = await import(
    REVISION ? "@modelcontextprotocol/client/stdio" : "@modelcontextprotocol/sdk/client/stdio.js"
);
const [command, ...args] = process.argv.slice(2);
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const patience = { timeout: 600000 };
const client = new Client(
    { name: "pegg-run-test", version: "1" },
    { capabilities: FORMS ? { elicitation: {} } : {}, ...(REVISION && { versionNegotiation: { mode: { pin: REVISION } } }) },
);

async function fillForm({ params }) {
    console.log("asked", JSON.stringify(params.message));
    const answer = (await lines.next()).value;
    if (answer === "fail") throw new Error("no screen");
    return ["decline", "cancel"].includes(answer) ? { action: answer } : { action: "accept", content: { answer } };
}

if (FORMS) {
    const form = REVISION ? "elicitation/create" : (await import("@modelcontextprotocol/sdk/types.js")).ElicitRequestSchema;
    client.setRequestHandler(form, fillForm);
}
await client.connect(new StdioClientTransport({ command, args, env: JSON.parse(ENTRY_ENV) }), patience);
for await (const line of lines) {
    if (line === "list") {
        console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
        continue;
    }
    const space = line.indexOf(" ");
    const call = { name: line.slice(0, space), arguments: JSON.parse(line.slice(space)) };
    const result = await client.callTool(call, ...(REVISION ? [patience] : [undefined, patience]));
    console.log(result.isError ? "error" : "ok", JSON.stringify(result.content.map((part) => part.text).join("\n")));
}
await client.close();
