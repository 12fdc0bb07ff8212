// Calls each of sealgrade's tools with an official client, which checks every result against its output schema.
// Usage: node mcp-client.js URL initialize|stateless
import { setTimeout } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, generation] = [new URL(process.argv[2]), process.argv[3]];
const info = { name: "interop", version: "1" };
const [client, transport] =
  generation === "stateless"
    ? [new Client(info, { versionNegotiation: { mode: "auto" } }), new StreamableHTTPClientTransport(url)]
    : [new OlderClient(info), new OlderTransport(url)];

await client.connect(transport);
// A client checks results only once it has the schemas.
const { tools } = await client.listTools();
const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
const { card } = await call("get_card", { slug: "nodmail" });
let scan = await call("scan_site", { url: card.docs_url });
while (["queued", "running"].includes(scan.status)) {
  await setTimeout(100);
  scan = await call("get_scan", { id: scan.id });
}
const seen = {
  version: transport.protocolVersion,
  tools: tools.map((tool) => tool.name),
  found: (await call("find_cards", { query: "keyring" })).cards.map((card) => card.vendor_text.vendor),
  letter: card.letter,
  scanned: scan.status,
  ranked: (await call("compare_vendors", { job_key: "email-send" })).cards.map((card) => card.letter),
  failures: [
    (await call("get_card", { slug: "nobody" })).error.code,
    (await call("find_cards", { limit: 1000 })).error.code,
  ],
};
await client.close();
console.log(JSON.stringify(seen));
