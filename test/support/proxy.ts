import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";

/** An HTTP proxy on loopback that forwards only to the servers that a test allows. */
export async function startProxy() {
  const routes = new Map<string, { ports: Set<number | undefined> }>();

  function open(host: string): Socket | undefined {
    const route = routes.get(host);
    if (!route) return undefined;
    const { hostname, port } = new URL(`http://${host}`);
    const socket = connect(Number(port), hostname, () => route.ports.add(socket.localPort));
    return socket.unref();
  }

  const server = createServer((incoming, response) => {
    const socket = open(incoming.headers.host ?? "");
    if (!socket) return void response.writeHead(403).end();
    const options = { method: incoming.method, headers: incoming.headers, createConnection: () => socket };
    const outgoing = request(incoming.url!, options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  server.on("connect", ({ url = "" }, client) => {
    const socket = open(url);
    client.on("error", () => socket?.destroy());
    if (!socket) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(socket.on("error", () => client.destroy())).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** `ports` collects the local ports of the proxy's own connections to that server. */
    allow(url: string) {
      const route = { ports: new Set<number | undefined>() };
      routes.set(new URL(url).host, route);
      return route;
    },
    close: () => server.close().closeAllConnections(),
  };
}
