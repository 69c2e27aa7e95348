import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

const CONTENT_TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

/** Serves a directory on loopback, as a static host with no configuration does. The server has a `url`. */
export async function serveDirectory(directory) {
  const server = createServer(({ url }, response) =>
    readFile(join(directory, url)).then(
      (body) =>
        response
          .writeHead(200, { 'content-type': CONTENT_TYPES[extname(url)] ?? 'application/octet-stream' })
          .end(body),
      () => response.writeHead(404).end(),
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}
