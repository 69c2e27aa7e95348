import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';

/** Opens an event stream on its own connection. The server may end it at any time. */
export async function openEventStream(url: string): Promise<IncomingMessage> {
  const [response] = (await once(get(url, { agent: false }), 'response')) as [IncomingMessage];
  return response.on('error', () => {});
}
