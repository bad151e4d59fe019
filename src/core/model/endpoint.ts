import { t } from "@vscode/l10n";
import { connectionFailure, statusFailure } from "./failures";
import { ModelError } from "./model";
import { dialects, isLoopback, type Provider } from "./providers";

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  /** Makes the request a POST. It comes in pieces, so that a long history is never copied. */
  body: readonly Uint8Array[] | undefined;
  /** Bypass any proxy. */
  direct: boolean;
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  header(name: string): string | undefined;
  body: AsyncIterable<Uint8Array>;
}

/** Sends one request. It adds no credentials and follows no redirect. */
export type Http = (request: HttpRequest) => Promise<HttpResponse>;

const MAX_PAGE_BYTES = 16 * 2 ** 20;
/** A shorter key is a placeholder such as "x". Hiding it would garble the words by which a failure is known. */
const SHORTEST_SECRET = 8;

/** One provider's server. Every request goes to its origin, with the key of that origin and nothing else. */
export class Endpoint {
  constructor(
    readonly provider: Provider,
    private readonly http: Http,
    private readonly key: () => Promise<string | undefined>,
  ) {}

  async needsKey(): Promise<boolean> {
    return dialects[this.provider.kind].needsKey === true && !(await this.key());
  }

  /** An address of the protocol itself, such as `models`. Messages puts `/v1` before it unless the base has it. */
  api(path: string): URL {
    const base = this.provider.url.pathname.replace(/\/+$/, "");
    return this.#at(`${base}${this.provider.protocol === "anthropic" && !base.endsWith("/v1") ? "/v1" : ""}/${path}`);
  }

  /** An address that a server keeps beside the protocol, such as `user/balance`. */
  root(path: string): URL {
    return this.#at(`${this.provider.url.pathname.replace(/(\/anthropic)?(\/v1)?\/*$/, "")}/${path}`);
  }

  /** Resolves with a successful response. Throws a `ModelError`, or the signal's reason. */
  async send(url: URL, body: HttpRequest["body"], signal: AbortSignal): Promise<HttpResponse> {
    const key = await this.key();
    const headers = {
      ...this.#credentials(key),
      "user-agent": "reins",
      ...(body && { "content-type": "application/json" }),
    };
    try {
      const response = await this.http({ url, headers, body, direct: this.provider.direct ?? isLoopback(url), signal });
      if (response.status < 300) return response;
      throw statusFailure(url, response, await this.withoutKey(await readText(response)));
    } catch (error) {
      signal.throwIfAborted();
      throw connectionFailure(url, error);
    }
  }

  async json(url: URL, signal: AbortSignal, post?: object): Promise<unknown> {
    const response = await this.send(url, post && [Buffer.from(JSON.stringify(post))], signal);
    try {
      return JSON.parse(await readText(response));
    } catch {
      signal.throwIfAborted();
      throw new ModelError(
        "invalid",
        t("{0} did not answer with JSON. Check the provider's address.", url.origin + url.pathname),
      );
    }
  }

  /** Servers quote the key in their errors, which are shown and stored. */
  async withoutKey(text: string): Promise<string> {
    const key = await this.key();
    return key && key.length >= SHORTEST_SECRET ? text.replaceAll(key, "***") : text;
  }

  #at(pathname: string): URL {
    return Object.assign(new URL(this.provider.url), { pathname });
  }

  #credentials(key: string | undefined): Record<string, string> {
    const { name, kind, protocol } = this.provider;
    if (!key && dialects[kind].needsKey) throw new ModelError("no-key", t("No API key is set for {0}.", name));
    if (key && /[^\x20-\x7e]/.test(key)) {
      throw new ModelError("auth", t("The API key for {0} holds characters that no key has. Copy it again.", name));
    }
    if (protocol === "anthropic") return { "anthropic-version": "2023-06-01", ...(key && { "x-api-key": key }) };
    return key ? { authorization: `Bearer ${key}` } : {};
  }
}

async function readText(response: HttpResponse): Promise<string> {
  return (await readBody(response, MAX_PAGE_BYTES)).toString();
}

/** Stops reading once it has more than `limit` bytes. */
export async function readBody(response: HttpResponse, limit: number): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of response.body) {
    pieces.push(piece);
    size += piece.length;
    if (size > limit) break;
  }
  return Buffer.concat(pieces);
}
