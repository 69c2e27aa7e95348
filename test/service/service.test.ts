import { once } from 'node:events';
import { get } from 'node:http';
import { Service } from '../../src/live.ts';
import { waitUntil } from '../support/audio.ts';

const services = [];
afterEach(() => Promise.all(services.splice(0).map((service) => service.close())));
async function startService(options) {
  services.push(await Service.start({ source: 'watch', port: 0, ...options }));
  return services.at(-1);
}

async function sendRequest(service, path, headers, method = 'GET') {
  const [response] = await once(get(service.url + path, { headers, method, agent: false }), 'response');
  const reply = { status: response.statusCode, text: '', response };
  response
    .setEncoding('utf8')
    .on('data', (text) => (reply.text += text))
    .on('error', () => {});
  reply.events = () => [...reply.text.matchAll(/^data: (.*)\n/gm)].map(([, json]) => JSON.parse(json));
  reply.lastId = () => [...reply.text.matchAll(/^id: (.*)\n/gm)].at(-1)[1];
  if (!response.headers['content-type']?.includes('event-stream')) await once(response, 'end');
  return reply;
}

const createTurn = (start, source = 'watch') => ({ type: 'turn', source, start, end: start + 1, speaker: 'wearer' });
const started = { type: 'conversation_start', source: 'watch', id: 1, start: 3 };

test('subscribers get later events, filtered by type, and heartbeats', async () => {
  const service = await startService({ heartbeatMs: 20 });
  service.write(createTurn(0));
  const [unfiltered, filtered] = [
    await sendRequest(service, '/events'),
    await sendRequest(service, '/events?type=conversation_start,gap'),
  ];
  const events = [createTurn(1, 'a\n\ndata: forged'), started];
  events.forEach((event) => service.write(event));
  await waitUntil(() => [unfiltered, filtered].every(({ text }) => /conversation_start.*: heartbeat/s.test(text)));
  expect([unfiltered.events(), filtered.events()]).toEqual([events, [started]]);
  expect(await sendRequest(service, '/events?type=chat')).toMatchObject({
    status: 400,
    text: expect.stringContaining('the types are'),
  });
});

test('Last-Event-ID resumes, with an expired message if the ID is too old', async () => {
  const service = await startService({ keptEvents: 3 });
  const first = await sendRequest(service, '/events');
  service.write(createTurn(0));
  await waitUntil(() => first.events().length === 1);
  const id = first.lastId();
  async function resumeFrom(lastId) {
    const reply = await sendRequest(service, '/events', { 'last-event-id': lastId });
    await waitUntil(() => reply.events().at(-1)?.start === service.state.lastTurn.start);
    return reply.events().map(({ start, missed }) => start ?? { missed });
  }
  [1, 2].forEach((start) => service.write(createTurn(start)));
  expect(await resumeFrom(id)).toEqual([1, 2]);
  [3, 4, 5].forEach((start) => service.write(createTurn(start)));
  expect(await resumeFrom(id)).toEqual([{ missed: 2 }, 3, 4, 5]);
  expect(await resumeFrom('earlier-7')).toEqual([{ missed: null }, 3, 4, 5]);
});

test('a subscriber that does not read delays no other, and gets the count of events that it missed', async () => {
  const service = await startService({ keptEvents: 20 });
  const [stalled, reading] = [
    await sendRequest(service, '/events'),
    await sendRequest(service, '/events?type=conversation_start'),
  ];
  stalled.response.pause();
  for (let i = 0; i < 400; i++) service.write(createTurn(i, 'x'.repeat(100_000)));
  service.write(started);
  await waitUntil(() => reading.events().length === 1);
  stalled.response.resume();
  await waitUntil(() => stalled.text.endsWith(`${JSON.stringify(started)}\n\n`));
  const events = stalled.events();
  const { missed } = events.find(({ type }) => type === 'expired');
  expect([missed + events.length - 1, missed > 200]).toEqual([401, true]);
});

test('state, health and metrics follow the pipeline', async () => {
  const service = await startService();
  expect((await sendRequest(service, '/health')).status).toBe(503);
  service.setConnected(true);
  service.observe({ type: 'signals', signals: { battery: 70 } });
  service.write(started);
  service.write({ type: 'gap', source: 'watch', start: 4, end: 6.5, reason: 'gated' });
  service.metrics.next({ stage: 'fsd', workMs: 2, queueMs: 1 });

  expect((await sendRequest(service, '/health')).status).toBe(200);
  expect(JSON.parse((await sendRequest(service, '/state')).text)).toMatchObject({
    conversation: started,
    listening: false,
    signals: { battery: 70 },
  });
  const metrics = (await sendRequest(service, '/metrics')).text.split('\n');
  const lines = [
    'talkspan_stage_work_seconds_sum{stage="fsd"} 0.002',
    'talkspan_gap_seconds_total{reason="gated"} 2.5',
    'talkspan_in_conversation 1',
  ];
  expect(metrics).toEqual(expect.arrayContaining(lines));
  service.write({ type: 'conversation', source: 'watch', id: 1 });
  expect(service.state).toMatchObject({ conversation: null, lastConversation: { id: 1 } });
});

test('binds to loopback, and refuses foreign Host and Origin headers', async () => {
  const service = await startService();
  const { host, port } = new URL(service.url);
  const statusWith = async (headers) => (await sendRequest(service, '/state', headers)).status;
  expect(host).toMatch(/^127\.0\.0\.1:/);
  expect([await statusWith({ origin: service.url }), await statusWith({ host: `localhost:${port}` })]).toEqual([
    200, 200,
  ]);
  const foreign = [
    { host: 'example.test' },
    { host: '127.0.0.1.example.test' },
    { origin: 'http://example.test' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
  ];
  for (const headers of foreign) expect(await statusWith(headers)).toBe(403);
});

test('any other address needs a token, and a token is required of every request', async () => {
  await expect(Service.start({ source: 'watch', port: 0, host: '0.0.0.0' })).rejects.toThrow('needs a token');
  const token = 'correct-horse-battery';
  const service = await startService({ token });
  const replies = [
    await sendRequest(service, '/state'),
    await sendRequest(service, '/state', { authorization: 'Bearer wrong' }),
    await sendRequest(service, '/state', { authorization: `Bearer ${token}`, host: 'watch-hub.test' }),
    await sendRequest(service, `/?token=${token}`),
  ];
  expect(replies.map(({ status }) => status)).toEqual([401, 401, 200, 200]);
});

test('speaking follows the speech events, and is null after a gap, a lost link or the end', async () => {
  const service = await startService();
  const getSpeaking = async () => JSON.parse((await sendRequest(service, '/state')).text).speaking;
  const write = (type, fields) => service.write({ type, source: 'watch', start: 1, end: 3, ...fields });
  expect(await getSpeaking()).toBeNull();
  for (const [speaker, stopSpeech] of [
    ['wearer', () => write('speech_end', { speaker: 'wearer' })],
    ['other', () => write('gap', { reason: 'gated' })],
    ['wearer', () => service.setConnected(false)],
    ['other', () => write('end')],
  ]) {
    write('speech_start', { speaker });
    expect(await getSpeaking()).toBe(speaker);
    expect((await sendRequest(service, '/metrics')).text).toContain(`talkspan_speaking{speaker="${speaker}"} 1`);
    stopSpeech();
    expect(await getSpeaking()).toBeNull();
  }
  expect((await sendRequest(service, '/metrics')).text).toContain('talkspan_speech_seconds_total{speaker="wearer"} 2');
  expect(service.state.finished).toBe(true);
});

test('speaking is null once audio has stopped, before the gap is emitted', async () => {
  const service = await startService();
  service.observe({ type: 'audio', samples: new Float32Array(1_600), rate: 16_000, startSample: 0 });
  service.write({ type: 'speech_start', source: 'watch', start: 0, speaker: 'wearer' });
  await waitUntil(() => !service.state.listening);
  expect(service.state).toMatchObject({ speaking: null, position: 0.1 });
});

test('recent starts a stream with the last events of its types', async () => {
  const service = await startService();
  [createTurn(0), createTurn(1), started, createTurn(2), started].forEach((event) => service.write(event));
  const reply = await sendRequest(service, '/events?type=turn&recent=2');
  service.write(createTurn(3));
  await waitUntil(() => reply.events().at(-1)?.start === 3);
  expect(reply.events()).toEqual([1, 2, 3].map((start) => createTurn(start)));
  expect((await sendRequest(service, '/events?recent=all')).status).toBe(400);
});

test('health and metrics show a failing sink, and its losses after it recovers', async () => {
  const sink = { name: 'a.db', queuedCount: 4, lostCount: 2, problem: 'disk full' };
  const service = await startService({ getSinkStatuses: () => [sink] });
  service.setConnected(true);
  expect(await sendRequest(service, '/health')).toMatchObject({
    status: 503,
    text: expect.stringMatching('disk full'),
  });
  delete sink.problem;
  expect(await sendRequest(service, '/health')).toMatchObject({
    status: 200,
    text: expect.stringMatching('"lostCount":2'),
  });
  for (let scrapeCount = 0; scrapeCount < 2; scrapeCount++)
    expect((await sendRequest(service, '/metrics')).text).toContain('talkspan_sink_lost_events_total{sink="a.db"} 2\n');
});

test('only a named origin gets CORS headers, and it still needs the token', async () => {
  const [origin, token] = ['http://localhost:3000', 'correct-horse-battery'];
  const service = await startService({ allowedOrigins: ['HTTP://localhost:3000/'], token });
  const authorization = `Bearer ${token}`;
  const replies = [
    await sendRequest(service, '/state', { origin }, 'OPTIONS'),
    await sendRequest(service, '/events', { origin, authorization }),
    await sendRequest(service, '/state', { origin }),
    await sendRequest(service, '/state', { origin: 'http://localhost:3001', authorization }),
  ];
  expect(replies.map(({ status, response }) => [status, response.headers['access-control-allow-origin']])).toEqual([
    [204, origin],
    [200, origin],
    [401, origin],
    [403, undefined],
  ]);
  for (const invalid of ['*', 'null', 'localhost:3000', 'https://*.example.test', 'http://localhost/page'])
    await expect(startService({ allowedOrigins: [invalid] })).rejects.toThrow('is not an origin');
});

test('the page has no inline script, and only its own files are served', async () => {
  const service = await startService();
  const { text, response } = await sendRequest(service, '/');
  expect(text.match(/<script.*/g)).toEqual(['<script type="module" src="main.js"></script>']);
  expect(response.headers['content-security-policy']).toMatch(/^(?!.*unsafe-inline).*script-src 'self'/);
  const paths = ['/main.js', '/main.css', '/missing.js', '/..%2flabel/main.js'];
  const replies = await Promise.all(paths.map((path) => sendRequest(service, path)));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 404, 404]);
});
