// Follows `talkspan listen SOURCE --serve 8080`, and prints when conversations start and end.
//
//   node subscriber.mjs http://127.0.0.1:8080
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';

const service = process.argv[2];

// The stream resumes from the state's ID, so no event between the two requests is missed.
const state = await (await fetch(`${service}/state`)).json();
console.log(state.conversation ? 'In a conversation' : 'Not in a conversation');

const headers = { 'Last-Event-ID': state.lastEventId };
const { body } = await fetch(`${service}/events?type=conversation_start,conversation`, { headers });
for await (const line of createInterface(Readable.fromWeb(body))) {
  if (!line.startsWith('data: ')) continue;
  const event = JSON.parse(line.slice('data: '.length));
  if (event.type === 'conversation_start') console.log(`Conversation ${event.id} started`);
  if (event.type === 'conversation') console.log(`Conversation ${event.id} ended after ${event.turns} turns`);
}
