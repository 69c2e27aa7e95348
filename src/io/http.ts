import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { describeError } from '../common/errors.ts';
import { checkAccess } from './http-access.ts';
import { resolvePackagePath } from './package.ts';

const HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
};

const PREFLIGHT_HEADERS = { 'access-control-allow-headers': 'authorization, last-event-id' };

/** A page loads only its own server's files. Inline scripts, inline styles and `eval` are blocked. */
const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data:",
  "media-src 'self' blob:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const CONTENT_TYPES: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.mjs': 'text/javascript; charset=utf-8',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** One request, with functions that send its response. */
export interface RequestContext extends Pick<URL, 'pathname' | 'searchParams'> {
  request: IncomingMessage;
  response: ServerResponse;
  send: (status: number, body: string | Buffer, contentType: string) => void;
  sendJson: (status: number, body: object) => void;
  /** Sends `{ error }` as JSON, or as plain text to a browser that navigates to the URL. */
  refuse: (status: number, error: string) => void;
}

/**
 * Creates a server that calls `handleRequest` only for the requests that {@link checkAccess} accepts. A handler that
 * rejects gives status 500.
 *
 * @param token - If set, every request must present it.
 * @param allowedOrigins - Other origins whose pages may read responses, through CORS.
 */
export function createGuardedServer(
  handleRequest: (context: RequestContext) => Promise<void>,
  token?: string,
  allowedOrigins: readonly string[] = [],
): Server {
  async function serveRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const send: RequestContext['send'] = (status, body, contentType) => {
      const charset = typeof body === 'string' && !contentType.includes(';') ? '; charset=utf-8' : '';
      response.writeHead(status, { 'content-type': contentType + charset }).end(body);
    };
    const sendJson: RequestContext['sendJson'] = (status, body) =>
      send(status, `${JSON.stringify(body)}\n`, 'application/json');
    const refuse: RequestContext['refuse'] = (status, error) =>
      request.headers['sec-fetch-mode'] === 'navigate'
        ? send(
            status,
            `talkspan cannot show this page: ${error}.\nOpen the whole link that it printed.\n`,
            'text/plain',
          )
        : sendJson(status, { error });
    response.setHeaders(new Headers(HEADERS));
    const { origin = '' } = request.headers;
    if (allowedOrigins.includes(origin)) response.setHeader('access-control-allow-origin', origin);

    const { pathname, searchParams } = new URL(`http://service${request.url}`);
    const rejection = checkAccess(request, searchParams, { token, allowedOrigins });
    if (rejection) return refuse(...rejection);
    if (request.method === 'OPTIONS') return void response.writeHead(204, PREFLIGHT_HEADERS).end();
    await handleRequest({ request, response, pathname, searchParams, send, sendJson, refuse }).catch((error: unknown) =>
      refuse(500, describeError(error)),
    );
  }
  return createServer((request, response) => void serveRequest(request, response).catch(() => response.destroy()));
}

/**
 * Sends the file of a built page that the request names, with a strict Content-Security-Policy. `/` is `index.html`.
 * A `token` in its query is passed on to the scripts and style sheets that it links.
 *
 * @param page - A directory of `dist/web`, such as `live`.
 * @returns False, with nothing sent, if the page has no such file.
 */
export async function servePage(
  { pathname, searchParams, response, send }: RequestContext,
  page: string,
): Promise<boolean> {
  const path = pathname === '/' ? '/index.html' : pathname;
  if (!/^(\/\w[\w.-]*)+$/.test(path)) return false;
  let body: Buffer | string;
  try {
    body = await readFile(resolvePackagePath(`dist/web/${page}${path}`));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes((error as NodeJS.ErrnoException).code!)) return false;
    throw error;
  }
  const token = searchParams.get('token');
  if (token !== null && extname(path) === '.html') {
    const query = new URLSearchParams({ token }).toString();
    body = body.toString().replace(/\b(?:src|href)="[\w./-]+\.(?:js|css)(?=")/g, (link) => `${link}?${query}`);
  }
  response.setHeader('content-security-policy', PAGE_POLICY);
  send(200, body, CONTENT_TYPES[extname(path)] ?? 'application/octet-stream');
  return true;
}

/** Returns the base URL of a listening server, with no trailing slash. */
export function getServerUrl(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
