import { AudioSampleSink, BlobSource, EncodedPacketSink, Input } from 'mediabunny';
import { ADTS, FLAC, MATROSKA, MP3, MP4, OGG, QTFF, WEBM } from 'mediabunny';
import { createChannelMixer, type Downmix } from '../../src/dsp/downmix.ts';
import { ByteReader } from '../../src/recordings/decoding/byte-reader.ts';
import { createMonoDecoder, type EncodedAudio } from '../../src/recordings/decoding/encoding.ts';
import { openWav } from '../../src/recordings/decoding/wav.ts';
import type { AudioBlock } from '../../src/streams/messages.ts';

const READ_BYTES = 2 ** 18;
/** A smaller jump in a container's timestamps is rounding or jitter, and no gap. */
const MAX_JITTER_SECONDS = 0.1;
const CONTAINERS = [MP4, QTFF, MATROSKA, WEBM, OGG, FLAC, MP3, ADTS];

export interface DecodeListeners {
  onDuration: (seconds: number) => void;
  onWarning: (message: string) => void;
}

type Samples = Pick<AudioBlock, 'samples' | 'rate' | 'startSample'>;

/** Decodes a recording to mono as a stream: WAV with the command's reader, and other formats with WebCodecs. */
export async function* decodeFile(file: File, listeners: DecodeListeners): AsyncGenerator<AudioBlock> {
  if (file.size === 0) throw new Error('the file is empty');
  const reader = new ByteReader(readChunks(file));
  const wav = await openWav(reader, listeners.onWarning);
  const blocks = wav ? decodeWav(wav, file.size - reader.offset, listeners) : decodeCompressed(file, listeners);
  for await (const block of blocks) yield { type: 'audio', source: file.name, ...block };
}

async function* readChunks(file: File): AsyncGenerator<Buffer> {
  for (let offset = 0; offset < file.size; offset += READ_BYTES) {
    yield Buffer.from(await file.slice(offset, offset + READ_BYTES).arrayBuffer());
  }
}

async function* decodeWav(wav: EncodedAudio, byteCount: number, listeners: DecodeListeners): AsyncGenerator<Samples> {
  const { rate, frameBytes, frameSamples } = wav.encoding;
  listeners.onDuration((Math.floor(byteCount / frameBytes) * frameSamples) / rate);
  const [frames, decodeMono] = [new ByteReader(wav.read(0)), createMonoDecoder(wav.encoding)];
  for (let startSample = 0; ;) {
    const bytes = await frames.read(Math.ceil(READ_BYTES / frameBytes) * frameBytes);
    if (bytes.length === 0) return;
    const block = { samples: decodeMono(bytes), rate, startSample };
    // The consumer may free the samples, which sets their length to 0.
    startSample += block.samples.length;
    yield block;
  }
}

async function* decodeCompressed(file: File, { onDuration, onWarning }: DecodeListeners): AsyncGenerator<Samples> {
  const input = new Input({ source: new BlobSource(file), formats: CONTAINERS });
  try {
    if (!(await input.canRead())) {
      throw new Error('the format is not supported; expected WAV, M4A, MP3, FLAC, Ogg, WebM or MP4');
    }
    const track = await input.getPrimaryAudioTrack();
    if (!track) throw new Error('the file has no audio track');
    if (!(await track.canDecode())) {
      const codec = (await track.getCodec()) ?? String(await track.getInternalCodecId());
      throw new Error(`this browser cannot decode the codec ${codec}; convert the file to WAV`);
    }
    const trackCount = (await input.getAudioTracks()).length;
    if (trackCount > 1) onWarning(`the file has ${trackCount} audio tracks, and only the default one is analyzed`);
    const origin = Math.max(0, await track.getFirstTimestamp());
    const declaredEnd = await track.getDurationFromMetadata();
    if (declaredEnd !== null) onDuration(declaredEnd - origin);

    const downmixes = new Map<number, Downmix>();
    // Decoders ignore jumps in timestamps, so those are read from the packets, each of which decodes to one block.
    const packets = new EncodedPacketSink(track).packets(undefined, undefined, { metadataOnly: true });
    let position = 0;
    for await (const decoded of new AudioSampleSink(track).samples()) {
      const { numberOfChannels, numberOfFrames, sampleRate: rate, timestamp } = decoded;
      const interleaved = new Float32Array(numberOfFrames * numberOfChannels);
      decoded.copyTo(interleaved, { planeIndex: 0, format: 'f32' });
      decoded.close();
      if (!downmixes.has(numberOfChannels)) downmixes.set(numberOfChannels, createChannelMixer(numberOfChannels));
      // Samples before time 0 are the encoder's priming.
      const primingCount = Math.max(0, Math.round(-timestamp * rate));
      const samples = downmixes.get(numberOfChannels)!(interleaved).subarray(primingCount);
      const packetStart = ((await packets.next()).value?.timestamp ?? 0) - origin;
      if (packetStart > position + MAX_JITTER_SECONDS) position = packetStart;
      const startSample = Math.round(position * rate);
      position = (startSample + samples.length) / rate;
      yield { samples, rate, startSample };
    }
  } finally {
    input.dispose();
  }
}
