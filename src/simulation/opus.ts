import { SAMPLE_RATE } from '../dsp/grid.ts';
import { decodeInt16, encodeInt16 } from '../dsp/pcm.ts';

const PACKET_SAMPLES = 320;
const SET_COMPLEXITY_REQUEST = 4010;

/** Encodes audio as Opus at a bit rate in bit/s and decodes it again, in place. */
export async function transcodeOpus(samples: Float32Array, bitRate: number): Promise<void> {
  const { default: OpusScript } = await import('opusscript');
  const codec = new OpusScript(SAMPLE_RATE, 1, OpusScript.Application.VOIP);
  try {
    codec.setBitrate(Math.round(bitRate));
    // Wearables use the lowest complexity, which is also three times as fast to simulate.
    codec.encoderCTL(SET_COMPLEXITY_REQUEST, 0);
    for (let start = 0; start + PACKET_SAMPLES <= samples.length; start += PACKET_SAMPLES) {
      const pcm = Buffer.from(encodeInt16(samples.subarray(start, start + PACKET_SAMPLES)));
      samples.set(decodeInt16(codec.decode(codec.encode(pcm, PACKET_SAMPLES))), start);
    }
  } finally {
    codec.delete();
  }
}
