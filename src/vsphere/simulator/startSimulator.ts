import { once } from 'node:events';
import { type IncomingMessage, type Server, type ServerResponse, createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { control } from './control.js';
import { SoapEndpoint } from './SoapEndpoint.js';

export interface SimulatorOptions {
  user: string;
  password: string;
  cert: string;
  key: string;
}

export interface Simulator {
  /** SOAP over HTTPS, on 127.0.0.1. */
  port: number;
  /** The base URL of the control API. */
  url: string;
  close: () => void;
}

async function serveControl(endpoint: SoapEndpoint, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const send = (status: number, body: object): void =>
    void response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
  try {
    const reply = control(endpoint, request.method ?? '', request.url?.split('?')[0] ?? '', await text(request));
    send(reply ? 200 : 404, reply ?? { error: 'not found' });
  } catch (error) {
    send(400, { error: error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message });
  }
}

async function portOf(server: Server): Promise<number> {
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** A stand-in for vCenter and CNS, on free loopback ports. */
export async function startSimulator({ user, password, cert, key }: SimulatorOptions): Promise<Simulator> {
  const endpoint = new SoapEndpoint({ user, password });
  const soap = createTlsServer(
    { cert, key },
    (request, response) => void endpoint.handle(request, response).catch(() => response.destroy()),
  );
  const plain = createServer((request, response) => void serveControl(endpoint, request, response));
  const close = (): void => [soap, plain].forEach((server) => server.close().closeAllConnections());
  return { port: await portOf(soap), url: `http://127.0.0.1:${await portOf(plain)}`, close };
}
