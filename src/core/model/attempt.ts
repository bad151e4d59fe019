import { t } from "@vscode/l10n";
import type OpenAI from "openai";
import { Stream } from "openai/core/streaming";
import type { Endpoint, HttpResponse } from "./endpoint";
import { connectionFailure, failureInside } from "./failures";
import { type Delta, ModelError, type Reply } from "./model";
import { dialects } from "./providers";
import { ReplyBuilder } from "./reply";
import type { Target, Wire } from "./wire";

/** DeepSeek keeps a request in its queue for up to this long, and a large local model can take as long to load. */
const FIRST_TOKEN_SECONDS = 900;
const LOADING_NOTICE_MS = 2000;
/** How long to wait for usage after the finish reason, from a server that leaves the stream open. */
const LINGER_MS = 2000;
const HEAD_BYTES = 4096;
const NEWLINE = 0x0a;

/** One request, from its first byte to a whole reply or a `ModelError`, under deadlines of its own. */
export class Attempt {
  readonly #abort = new AbortController();
  readonly #reply: ReplyBuilder;
  readonly #timers: Partial<Record<"token" | "silence" | "notice", NodeJS.Timeout>> = {};
  #started = false;
  #queued = false;
  /** The start of the body, which explains a response that was no stream. */
  #head = "";

  constructor(
    private readonly endpoint: Endpoint,
    private readonly wire: Wire,
    private readonly target: Target,
    private readonly onDelta: (delta: Delta) => void,
  ) {
    this.#reply = new ReplyBuilder(
      onDelta,
      () => this.#sawToken(),
      dialects[endpoint.provider.kind].separatesReasoning === true,
    );
  }

  /** `prepare` runs under the first-token deadline and supplies the body. */
  async run(prepare: (signal: AbortSignal) => Promise<Uint8Array[]>, stop: AbortSignal): Promise<Reply> {
    stop.throwIfAborted();
    const { signal } = this.#abort;
    const url = this.endpoint.api(this.wire.path);
    const onStop = () => this.#abort.abort(stop.reason);
    stop.addEventListener("abort", onStop);
    this.#startDeadlines();
    try {
      await this.#read(await this.endpoint.send(url, await prepare(signal), signal));
      // The SDK ends an aborted stream as if it were complete.
      signal.throwIfAborted();
      if (!this.#reply.finish && !/^(data|event)?:/m.test(this.#head)) throw failureInside(url, this.#head);
    } catch (error) {
      stop.throwIfAborted();
      const lingered = this.#reply.finish && signal.aborted;
      if (!lingered) {
        const { kind, message, details } = connectionFailure(url, signal.aborted ? signal.reason : error);
        throw new ModelError(kind, await this.endpoint.withoutKey(message), details);
      }
    } finally {
      stop.removeEventListener("abort", onStop);
      for (const timer of Object.values(this.#timers)) clearTimeout(timer);
    }
    return this.#reply.build();
  }

  async #read(response: HttpResponse): Promise<void> {
    const read = this.wire.reader(this.#reply, this.target);
    // The decoder needs only an iterable body, and stays off the console when the client has no logger.
    const source = { body: this.#watch(response.body) } as unknown as Response;
    let finished = false;
    for await (const frame of Stream.fromSSEResponse<never>(source, new AbortController(), {} as OpenAI)) {
      if (frame) read(frame);
      if (finished || !this.#reply.finish) continue;
      finished = true;
      clearTimeout(this.#timers.token);
      this.#timers.token = setTimeout(() => this.#abort.abort(), LINGER_MS);
    }
  }

  /** Sees the bytes before the SDK does, since it hides keep-alives. */
  async *#watch(body: HttpResponse["body"]): AsyncGenerator<Uint8Array> {
    const unended: Uint8Array[] = [];
    for await (const piece of body) {
      this.#timers.silence?.refresh();
      const text = this.#started ? "" : Buffer.from(piece.subarray(0, HEAD_BYTES)).toString();
      if (this.#head.length < HEAD_BYTES) this.#head += text;
      // The decoder scans all that it holds for each piece, so a long line is handed over whole.
      unended.push(piece);
      if (piece.includes(NEWLINE)) yield Buffer.concat(unended.splice(0));
      if (this.#started || this.#queued || !/^: ?\S|^event: ping/m.test(this.#head + text)) continue;
      this.#queued = true;
      this.onDelta({ kind: "waiting", why: "queued" });
    }
    yield* unended;
  }

  /** Keep-alives put off the silence deadline but not the token deadline, so a stream cannot idle for ever. */
  #startDeadlines(): void {
    const seconds = this.endpoint.provider.firstTokenSeconds ?? FIRST_TOKEN_SECONDS;
    this.#timers.token = this.#deadline(seconds, t("The model did not start to answer within {0} seconds.", seconds));
    if (this.target.dialect.local) {
      this.#timers.notice = setTimeout(() => this.onDelta({ kind: "waiting", why: "loading" }), LOADING_NOTICE_MS);
    } else {
      this.#timers.silence = this.#silenceDeadline();
    }
  }

  #sawToken(): void {
    if (!this.#started) {
      for (const timer of Object.values(this.#timers)) clearTimeout(timer);
      this.#timers.silence = undefined;
      this.#timers.token = this.#silenceDeadline();
      this.#started = true;
    }
    this.#timers.token?.refresh();
  }

  #silenceDeadline(): NodeJS.Timeout {
    const seconds = this.endpoint.provider.silenceSeconds ?? this.target.dialect.silenceSeconds;
    return this.#deadline(seconds, t("The server sent nothing for {0} seconds.", seconds));
  }

  #deadline(seconds: number, message: string): NodeJS.Timeout {
    return setTimeout(() => this.#abort.abort(new ModelError("transient", message)), seconds * 1000);
  }
}
