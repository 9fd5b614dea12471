// The official client, driven by lines on stdin: "list", or a tool's name and its arguments as JSON.
// Usage: node client.mjs COMMAND [ARG...]. It must lie beside the node_modules that holds the SDK.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "pegg-run-test", version: "1" });

await client.connect(new StdioClientTransport({ command, args }));
for await (const line of createInterface({ input: process.stdin })) {
    if (line === "list") {
        console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
        continue;
    }
    const space = line.indexOf(" ");
    const result = await client.callTool({ name: line.slice(0, space), arguments: JSON.parse(line.slice(space)) });
    console.log(result.isError ? "error" : "ok", JSON.stringify(result.content[0].text));
}
await client.close();
