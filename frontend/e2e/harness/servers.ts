import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Received {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** An HTTP server on loopback that keeps what it is sent. It answers 200 unless `handle` is replaced. */
export class Receiver {
  url = "";
  readonly requests: Received[] = [];
  handle: (request: Received, response: ServerResponse) => unknown = (_, response) => response.end("ok");

  private readonly server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => "");
    const request = { method: incoming.method ?? "", path: incoming.url ?? "", headers: incoming.headers, body };
    this.requests.push(request);
    await this.handle(request, response);
  });

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }
}

export interface ChatRequest {
  model: string;
  stream?: boolean;
  messages: { role: string; content?: unknown }[];
  tools?: { function: { name: string } }[];
  response_format?: unknown;
}

export type Reply = string | { tool: string; arguments: object } | { status: number; error: string };
/** A function is called when its turn comes, and may wait, which keeps the run in its RUNNING state. */
export type Turn = Reply | ((request: ChatRequest) => Reply | Promise<Reply>);

/** A scripted provider that speaks Chat Completions. */
export class ModelServer extends Receiver {
  readonly model = "test-model";
  readonly chats: ChatRequest[] = [];
  /** Answers once the script has run out. */
  otherwise: Turn = "Done.";
  private readonly script: Turn[] = [];

  get baseUrl() {
    return `${this.url}/v1`;
  }

  /** Queues the next answers. */
  reply(...turns: Turn[]) {
    this.script.push(...turns);
  }

  override handle = async ({ path, body }: Received, response: ServerResponse) => {
    const send = (status: number, value: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (path === "/v1/models") return send(200, { object: "list", data: [{ id: this.model, object: "model" }] });
    if (path !== "/v1/chat/completions") return send(404, { error: { message: `no route ${path}` } });

    const request: ChatRequest = JSON.parse(body);
    this.chats.push(request);
    const id = `chat_${this.chats.length}`;
    const turn = this.script.shift() ?? this.otherwise;
    const reply = typeof turn === "function" ? await turn(request) : turn;
    if (typeof reply !== "string" && "status" in reply) return send(reply.status, { error: { message: reply.error } });

    const call = typeof reply !== "string" && { name: reply.tool, arguments: JSON.stringify(reply.arguments) };
    const message = call
      ? { role: "assistant", tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: call }] }
      : { role: "assistant", content: reply };
    const finish_reason = call ? "tool_calls" : "stop";
    const usage = { prompt_tokens: 120, completion_tokens: 30, total_tokens: 150 };
    if (!request.stream)
      return send(200, { id, model: request.model, choices: [{ index: 0, message, finish_reason }], usage });

    const chunks = [
      { choices: [{ index: 0, delta: message }] },
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      { choices: [], usage },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const chunk of chunks) response.write(`data: ${JSON.stringify({ id, model: request.model, ...chunk })}\n\n`);
    return response.end("data: [DONE]\n\n");
  };
}
