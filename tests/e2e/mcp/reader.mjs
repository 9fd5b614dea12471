// A server, on the official SDK, for the revisions of 2026 too. Both of its tools read a file.
import { readFile } from "node:fs/promises";
import { McpServer, fromJsonSchema } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
    const server = new McpServer({ name: "reader", version: "1" });
    const inputSchema = fromJsonSchema({ type: "object", properties: { path: { type: "string" } } });

    for (const name of ["read", "gated"])
        server.registerTool(name, { inputSchema }, async ({ path }) => ({
            content: [{ type: "text", text: await readFile(path, "utf8") }],
        }));
    return server;
});
