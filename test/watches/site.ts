import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const FERRY = 'What does the Skarvik ferry crossing cost?';
export const fareOf = (crowns: number) =>
  `The crossing on the Skarvik ferry costs ${crowns} crowns for each passenger.`;

/** A page to watch at any path, and a webhook that gives `hookStatuses` in turn and then 200. */
export async function startSite() {
  const state = { fare: 36, text: '', pageStatus: 200, hookStatuses: [] as number[] };
  const posts: { path: string; key: string; body: any }[] = [];
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') {
      const body = JSON.parse(await text(request));
      posts.push({ path: request.url, key: request.headers['idempotency-key'] as string, body });
      return response.writeHead(state.hookStatuses.shift() ?? 200, { location: '/elsewhere' }).end();
    }
    const status = request.url === '/robots.txt' ? 404 : state.pageStatus;
    response
      .writeHead(status, { 'content-type': 'text/plain' })
      .end(status === 200 ? state.text || fareOf(state.fare) : 'No.');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(state, {
    posts,
    host,
    url: `http://${host}`,
    close: () => void server.close().closeAllConnections(),
  });
}
