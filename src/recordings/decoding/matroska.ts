// Element IDs from RFC 9559.
const CHANNELS = 0x9f;
const CLUSTER_TIMESTAMP = 0xe7;
const SIMPLE_BLOCK = 0xa3;
const BLOCK = 0xa1;
/** Segment, Tracks, TrackEntry, Audio, Cluster and BlockGroup: the parents of the elements above. */
const PARENT_IDS = new Set([0x18538067, 0x1654ae6b, 0xae, 0xe1, 0x1f43b675, 0xa0]);
/** A track number of one byte, a 16-bit relative timestamp, and flags. */
const BLOCK_HEADER_BYTES = 4;

/** Whole PCM frames, with the time of the first. */
export interface Packet {
  timestampMs: number;
  bytes: Buffer;
}

/**
 * Demultiplexes the Matroska stream that ffmpeg writes for one PCM track. Unlike WAV, it keeps the input's timestamps.
 * This is not a general reader: it assumes one track, no lacing, and timestamps in milliseconds.
 */
export class MatroskaDemuxer {
  /** It is set before the first packet is returned. */
  channelCount = 0;
  private clusterMs = 0;
  private remainder: Buffer = Buffer.alloc(0);

  /** Takes the next bytes of the stream, and returns the packets that they complete. */
  push(chunk: Buffer): Packet[] {
    const bytes = this.remainder.length > 0 ? Buffer.concat([this.remainder, chunk]) : chunk;
    const packets: Packet[] = [];
    let offset = 0;
    while (offset < bytes.length) {
      const sizeOffset = offset + getVarintLength(bytes[offset]);
      const bodyOffset = sizeOffset + getVarintLength(bytes[sizeOffset]);
      if (bodyOffset > bytes.length) break;
      const id = bytes.readUIntBE(offset, sizeOffset - offset);
      if (PARENT_IDS.has(id)) {
        offset = bodyOffset;
        continue;
      }
      let size = bytes[sizeOffset] & (0xff >> (bodyOffset - sizeOffset));
      for (let index = sizeOffset + 1; index < bodyOffset; index++) size = 256 * size + bytes[index];
      if (bodyOffset + size > bytes.length) break;
      offset = bodyOffset + size;
      if (id === CHANNELS) this.channelCount = bytes.readUIntBE(bodyOffset, size);
      if (id === CLUSTER_TIMESTAMP) this.clusterMs = bytes.readUIntBE(bodyOffset, size);
      if (id === SIMPLE_BLOCK || id === BLOCK) {
        const timestampMs = this.clusterMs + bytes.readInt16BE(bodyOffset + 1);
        packets.push({ timestampMs, bytes: bytes.subarray(bodyOffset + BLOCK_HEADER_BYTES, offset) });
      }
    }
    this.remainder = bytes.subarray(offset);
    return packets;
  }
}

/** The leading zero bits of an EBML integer's first byte give its length. */
const getVarintLength = (firstByte: number): number => Math.clz32(firstByte) - 23;
