import type * as Sdk from "@modelcontextprotocol/client";
import type { ProcessTree } from "../processes/tree";

/**
 * The protocol over a process that we started. The client's own transport would start it without the login
 * shell's PATH, and leave its children running.
 */
export function stdioTransport(sdk: typeof Sdk, tree: ProcessTree, log: (text: string) => void): Sdk.Transport {
  const { stdin, stdout, stderr } = tree.child;
  const incoming = new sdk.ReadBuffer();
  const transport: Sdk.Transport = {
    async start() {
      stdin?.on("error", () => {});
      stderr?.setEncoding("utf8").on("data", log);
      stdout?.on("data", receive);
      // Its last answer, or the reason why it gave up, may arrive after the news of its exit.
      void tree
        .drain(new Promise((closed) => tree.child.on("close", closed)))
        .then(
          () => log(`exit ${tree.exitCode}`),
          (error) => log(String(error)),
        )
        .then(() => transport.onclose?.());
    },
    async send(message) {
      stdin?.write(sdk.serializeMessage(message));
    },
    close: () => tree.end(),
  };

  function receive(bytes: Buffer): void {
    try {
      incoming.append(bytes);
    } catch (error) {
      log(String(error));
    }
    for (;;) {
      try {
        const message = incoming.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch (error) {
        log(String(error));
      }
    }
  }
  return transport;
}
