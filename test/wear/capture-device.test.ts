import { createCaptureDevice } from '../../devices/wear/runtime/capture-device.ts';
import { gate } from '../../src/operators/gate/gate.ts';
import { fixedPolicy } from '../../src/operators/gate/fixed.ts';
import { betweenSamples } from '../../src/operators/gate/sampling.ts';
import { createGap } from '../../src/streams/messages.ts';
import { collectValues } from '../support/audio.ts';

/** Gates a loud signal, and returns the first requests to the app as `RATE FRAME_COUNT`. */
async function listRequests(requestCount, { policy, closeWhen = [] }) {
  const requests = [];
  let position = 0;
  async function capture({ rate, frameCount }) {
    if (requests.length === requestCount) return undefined;
    requests.push(`${rate} ${frameCount}`);
    const deviceSample = position;
    position += 1_600 * frameCount;
    if (rate === 0) return { endSample: position, reason: 'gated' };
    return {
      rate,
      deviceSample,
      samples: Float32Array.from({ length: (rate * frameCount) / 10 }, (_, i) => Math.sin(i)),
    };
  }
  const device = createCaptureDevice({ signals: {}, capture }, createGap('watch', 0, 0, 'gated'), closeWhen);
  await collectValues(device.pipe(gate(device, { policy, closeWhen })));
  return requests;
}

test('no request records time that a context gate closes', async () => {
  const requests = await listRequests(6, { closeWhen: [betweenSamples(1.5, 3)] });
  expect(requests).toEqual(['16000 10', '16000 5', '0 1', '0 10', '0 4', '16000 10']);
});

test('probes end where the command that they cause applies', async () => {
  // The policy decides at 1 s, and its command applies from 1.2 s.
  const requests = await listRequests(5, { policy: fixedPolicy(-40) });
  expect(requests).toEqual([...Array(4).fill('4000 3'), '16000 10']);
});
