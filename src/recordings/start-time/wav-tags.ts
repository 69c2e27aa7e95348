import { readRange, type RegularFile } from '../decoding/file.ts';
import { getChunkSize, isChunkId, MAX_METADATA_BYTES, SIZE_WRAP } from '../decoding/wav.ts';

const MAX_CHUNK_COUNT = 256;
/** The origination date and time of a Broadcast WAV header (EBU Tech 3285). */
const BEXT_DATE_OFFSET = 320;

/** The tags of a WAV file that can hold its start time, as text. */
export interface WavTags {
  /** `LIST` tags by ID, such as `ICMT` and `ICRD`, and `bext` and `guan` for the times in those chunks. */
  values: Map<string, string>;
  hasId3: boolean;
}

/** Reads the tags before and after the audio of a WAV file, without reading the audio. */
export async function readWavTags(file: RegularFile, isBigEndian: boolean): Promise<WavTags> {
  const tags: WavTags = { values: new Map(), hasId3: false };
  let rf64Bytes: number | undefined;
  for (let [offset, count] = [12, 0]; count < MAX_CHUNK_COUNT; count++) {
    // An odd chunk should be followed by a padding byte, but not every writer adds it.
    const bytes = await readRange(file.path, offset, 9);
    const paddingBytes = bytes[0] === 0 ? 1 : 0;
    const header = bytes.subarray(paddingBytes);
    if (header.length < 8 || !isChunkId(header)) break;
    const [id, size] = [header.toString('latin1', 0, 4), getChunkSize(header, isBigEndian)];
    offset += paddingBytes + 8;
    if (id === 'data') {
      const wrapCount = Math.max(0, Math.floor((file.size - offset - size) / SIZE_WRAP));
      offset += Math.min(file.size, rf64Bytes ?? size + wrapCount * SIZE_WRAP);
      continue;
    }
    if (size > MAX_METADATA_BYTES) break;
    if (['ds64', 'bext', 'guan', 'LIST'].includes(id)) {
      const body = await readRange(file.path, offset, size);
      if (id === 'ds64' && body.length >= 16) rf64Bytes = Number(body.readBigUInt64LE(8));
      for (const [key, value] of parseChunk(id, body, isBigEndian)) tags.values.set(key, value);
    }
    tags.hasId3 ||= id.toLowerCase() === 'id3 ';
    offset += size;
  }
  return tags;
}

function* parseChunk(id: string, body: Buffer, isBigEndian: boolean): Generator<[key: string, value: string]> {
  if (id === 'bext') {
    const text = body.toString('latin1', BEXT_DATE_OFFSET, BEXT_DATE_OFFSET + 18);
    yield [id, `${text.slice(0, 10)}T${text.slice(10)}`];
  }
  if (id === 'guan') yield [id, /^\s*Timestamp\s*:(.*)/m.exec(body.toString())?.[1] ?? ''];
  if (id !== 'LIST') return;
  for (let offset = 4; offset + 8 <= body.length;) {
    const endOffset = offset + 8 + getChunkSize(body.subarray(offset), isBigEndian);
    yield [body.toString('latin1', offset, offset + 4), body.toString('latin1', offset + 8, endOffset)];
    offset = endOffset + (body[endOffset] === 0 ? 1 : 0);
  }
}
