import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { describeError } from '../common/errors.ts';
import { writeFileAtomically } from './atomic-file.ts';
import { createGuardedServer, getServerUrl, servePage, type RequestContext } from './http.ts';

const MAX_BODY_BYTES = 10_000;

/** A handler throws this to respond with a status other than 500. */
export class HttpError extends Error {
  override readonly name = 'HttpError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface PageServerOptions {
  /** A directory of `dist/web`. */
  page: string;
  /** Handlers by method and path, such as `GET /task`. */
  routes: Record<string, (context: RequestContext) => void | Promise<void>>;
  /** The file that stores the token and port, so that the URL is the same after a restart. */
  linkPath: string;
  /** The default is the stored port or, if there is none or it is in use, any free port. */
  port?: number;
  onWarning: (message: string) => void;
}

export interface PageServer extends Disposable {
  /** It includes the token. */
  url: string;
}

interface Link {
  token: string;
  port: number;
}

/**
 * Serves a page and its API on loopback. Every request needs the token, since other users may share the machine.
 *
 * @throws Error if `port` is given and cannot be bound.
 */
export async function startPageServer(options: PageServerOptions): Promise<PageServer> {
  const { page, routes, linkPath, port, onWarning } = options;
  const link = readLink(linkPath) ?? { token: randomBytes(16).toString('hex'), port: 0 };
  const server = createGuardedServer(async (context) => {
    const route = `${context.request.method} ${context.pathname}`;
    try {
      if (route in routes) await routes[route](context);
      else if (!(await servePage(context, page))) throw new HttpError(404, `${route} does not exist`);
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      context.refuse(error.status, error.message);
    }
  }, link.token);

  try {
    await listenOnLoopback(server, port ?? link.port);
  } catch (error) {
    if (port !== undefined) throw error;
    onWarning(`${describeError(error)}; links from earlier runs name that port, so use the new link`);
    await listenOnLoopback(server, 0);
  }
  try {
    writeFileAtomically(linkPath, JSON.stringify({ ...link, port: (server.address() as AddressInfo).port }));
  } catch (error) {
    onWarning(`${describeError(error)}; the link will change after a restart`);
  }
  return {
    url: `${getServerUrl(server)}/?token=${link.token}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

/** A file that is missing, damaged or another user's gives undefined, and is replaced. */
function readLink(path: string): Link | undefined {
  try {
    const link = JSON.parse(readFileSync(path, 'utf8')) as Link;
    return /^[\da-f]{32}$/.test(link.token) && Number.isInteger(link.port) ? link : undefined;
  } catch {
    return undefined;
  }
}

async function listenOnLoopback(server: Server, port: number): Promise<void> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (cause) {
    throw new Error(`cannot serve on port ${port}: ${describeError(cause)}`, { cause });
  }
}

/**
 * Reads a small JSON request body.
 *
 * @throws {@link HttpError} 413 if it is too long or has no declared length, and 400 if it is not JSON.
 */
export async function readJsonBody(request: IncomingMessage): Promise<unknown> {
  const length = request.headers['content-length'];
  if (!(Number(length) <= MAX_BODY_BYTES))
    throw new HttpError(413, `Content-Length is ${length ?? 'missing'}; expected at most ${MAX_BODY_BYTES}`);
  return json(request).catch((error: unknown) => {
    throw new HttpError(400, `the request body is not JSON: ${describeError(error)}`);
  });
}
