import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

export interface AccessOptions {
  /** If set, every request must present it. */
  token?: string;
  /** Origins besides the server's own whose pages may use it, as {@link parseOrigin} returns them. */
  allowedOrigins?: readonly string[];
}

/** Whether a host name or address, without a port, is this machine's loopback interface. */
export const isLoopback = (host: string): boolean => LOOPBACK.test(host);

/**
 * Normalizes an origin to the form in which a browser sends it.
 *
 * @throws RangeError if `text` is not an HTTP or HTTPS origin, or has a wildcard, credentials, a path or a query.
 */
export function parseOrigin(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` && !text.includes('*')) return url.origin;
  throw new RangeError(`"${text}" is not an origin; expected a scheme, host and port, such as http://localhost:3000`);
}

/**
 * Returns the status and reason with which a request is rejected, or `undefined` if it is accepted. Without a token,
 * the `Host` check is the defense against DNS rebinding.
 */
export function checkAccess(
  { headers, method }: IncomingMessage,
  query: URLSearchParams,
  { token, allowedOrigins = [] }: AccessOptions = {},
): [status: number, reason: string] | undefined {
  const { host = '', origin, authorization } = headers;
  if (token === undefined && !isLoopback(host.replace(/:\d+$/, '')))
    return [403, `the Host header is "${host}"; expected a loopback address`];
  if (origin !== undefined && origin.replace(/^https?:\/\//, '') !== host && !allowedOrigins.includes(origin))
    return [403, `the origin ${origin} is not allowed`];
  // A CORS preflight carries no credentials, and its response has no body.
  if (token === undefined || method === 'OPTIONS') return undefined;
  const presented = /^Bearer (.+)/i.exec(authorization ?? '')?.[1] ?? query.get('token') ?? '';
  return timingSafeEqual(hash('sha256', presented, 'buffer'), hash('sha256', token, 'buffer'))
    ? undefined
    : [401, 'the token is missing or wrong; send it as "Authorization: Bearer TOKEN" or as ?token=TOKEN'];
}
