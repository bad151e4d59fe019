import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

export interface Stream {
  /** Sent at once, before the timed tokens. */
  opening?: string;
  /** The timed tokens start when this resolves. */
  start?: Promise<unknown>;
  tokens: string[];
}

const TOKENS_A_SECOND = 300;

/** A model that notes when each request arrived and when it sent each token. */
export async function startPacedModel() {
  const queue: { stream: Stream; done(times: { arrived: number; sent: number[] }): void }[] = [];
  const server = createServer(async (request, response) => {
    await buffer(request);
    const arrived = Date.now();
    const next = request.method === "POST" ? queue.shift() : undefined;
    if (!next) return void response.writeHead(404).end();
    const write = (delta: object, finish_reason: string | null = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    write({ role: "assistant", content: next.stream.opening ?? "" });
    await next.stream.start;
    const began = performance.now();
    const sent: number[] = [];
    for (const content of next.stream.tokens) {
      const early = began + (sent.length * 1000) / TOKENS_A_SECOND - performance.now();
      if (early > 0) await setTimeout(early);
      sent.push(Date.now());
      write({ content });
    }
    write({}, "stop");
    response.end("data: [DONE]\n\n");
    next.done({ arrived, sent });
  });
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Answers the next request, and resolves when the stream has ended. */
    reply: (stream: Stream) => new Promise<{ arrived: number; sent: number[] }>((done) => queue.push({ stream, done })),
  };
}

/** Markdown of prose, a list and code, in which the `n`th token holds the word `<mark><n>`. */
export function numberedTokens(count: number, mark: string): string[] {
  return Array.from({ length: count }, (_, n) => {
    const word = mark + n;
    const place = n % 150;
    if (place === 0) return `${n ? ";\n```" : ""}\n\n${word}`;
    if (place < 80) return [` **${word}**`, ` \`${word}\``][place % 20] ?? (place === 50 ? `.\n\n${word}` : ` ${word}`);
    if (place < 110) return place % 10 ? ` ${word}` : `\n- ${word}`;
    if (place === 110) return `\n\n\`\`\`ts\nconst ${word}`;
    return place % 5 ? `, ${word}` : `;\nconst ${word}`;
  }).map((token, n) => (n === count - 1 ? `${token};\n\`\`\`\n\n` : token));
}
