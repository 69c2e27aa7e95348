import { ByteReader } from './byte-reader.ts';
import { readChunks, readRange, type RegularFile } from './file.ts';

// The page layout is from RFC 3533.
export const OGG_MAGIC = 'OggS';
const HEADER_BYTES = 27;
const MAX_PAGE_BYTES = HEADER_BYTES + 255 + 255 * 255;
const FLAGS_OFFSET = 5;
const SERIAL_OFFSET = 14;
const BEGINNING_OF_STREAM = 2;

export interface OggLayout {
  /** Whether the file ends inside a page, which ffmpeg drops without a message. */
  isTruncated: boolean;
  /** The byte offset of each chained stream. ffmpeg misreads a chain whose streams differ in format. */
  linkOffsets: number[];
}

/** Inspects an Ogg file. It is read whole only if its last page belongs to another stream than its first. */
export async function readOggLayout({ path, size }: RegularFile, signal: AbortSignal): Promise<OggLayout> {
  const head = await readRange(path, 0, HEADER_BYTES);
  const tail = await readRange(path, Math.max(0, size - 2 * MAX_PAGE_BYTES), 2 * MAX_PAGE_BYTES);
  const getSerial = (page: Buffer): string => page.toString('hex', SERIAL_OFFSET, SERIAL_OFFSET + 4);
  let [isTruncated, hasOtherStream] = [true, false];
  for (let offset = tail.indexOf(OGG_MAGIC); offset >= 0; offset = tail.indexOf(OGG_MAGIC, offset + 1)) {
    const page = tail.subarray(offset);
    if (getPageBytes(page) === page.length) isTruncated = false;
    hasOtherStream ||= getSerial(page) !== getSerial(head);
  }
  const linkOffsets = hasOtherStream ? await findLinkOffsets(new ByteReader(readChunks(path, 0, signal))) : [0];
  return { isTruncated, linkOffsets };
}

async function findLinkOffsets(reader: ByteReader): Promise<number[]> {
  const offsets = [0];
  // Multiplexed streams open with consecutive first pages, which belong to one link.
  let previousIsFirstPage = true;
  for (let page; (page = await reader.peek(HEADER_BYTES + 255)).length >= HEADER_BYTES;) {
    if (page.toString('latin1', 0, OGG_MAGIC.length) !== OGG_MAGIC) {
      const nextPage = page.indexOf(OGG_MAGIC);
      await reader.skip(nextPage > 0 ? nextPage : page.length - OGG_MAGIC.length);
      continue;
    }
    const isFirstPage = (page[FLAGS_OFFSET] & BEGINNING_OF_STREAM) !== 0;
    if (isFirstPage && !previousIsFirstPage) offsets.push(reader.offset);
    previousIsFirstPage = isFirstPage;
    await reader.skip(getPageBytes(page));
  }
  return offsets;
}

function getPageBytes(page: Buffer): number {
  const segmentLengths = page.subarray(HEADER_BYTES, HEADER_BYTES + page[HEADER_BYTES - 1]);
  return segmentLengths.reduce((total, length) => total + 1 + length, HEADER_BYTES);
}
