/** Reads a stream of chunks by byte length, and copies only where a read spans two chunks. */
export class ByteReader {
  private readonly reopen?: (offset: number) => AsyncIterable<Buffer>;
  /** Bytes consumed so far. */
  offset = 0;
  private buffered: Buffer = Buffer.alloc(0);
  private chunks: AsyncIterator<Buffer, unknown>;

  /** @param reopen - Returns the same stream from a byte offset. With it, `skip` seeks instead of reading. */
  constructor(chunks: AsyncIterable<Buffer>, reopen?: (offset: number) => AsyncIterable<Buffer>) {
    this.reopen = reopen;
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  /** Returns the next `length` bytes without consuming them, or fewer at the end of the stream. */
  async peek(length: number): Promise<Buffer> {
    while (this.buffered.length < length) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      this.buffered = this.buffered.length > 0 ? Buffer.concat([this.buffered, value]) : value;
    }
    return this.buffered.subarray(0, length);
  }

  /** Consumes the next `length` bytes, or fewer at the end of the stream. */
  async read(length: number): Promise<Buffer> {
    const bytes = await this.peek(length);
    this.buffered = this.buffered.subarray(bytes.length);
    this.offset += bytes.length;
    return bytes;
  }

  /** Consumes the bytes that have arrived, up to `limit`. The result is empty only at the end of the stream. */
  async readSome(limit: number): Promise<Buffer> {
    await this.peek(1);
    return this.read(Math.min(limit, this.buffered.length));
  }

  /** Yields the next `length` bytes as they arrive. */
  async *stream(length = Infinity): AsyncGenerator<Buffer> {
    for (let remaining = length; remaining > 0;) {
      const bytes = await this.readSome(remaining);
      if (bytes.length === 0) return;
      remaining -= bytes.length;
      yield bytes;
    }
  }

  /** Discards the next `length` bytes. */
  async skip(length: number): Promise<void> {
    const end = this.offset + length;
    if (length > this.buffered.length) await this.seek(end);
    while (this.offset < end && (await this.readSome(end - this.offset)).length > 0);
  }

  /** Reopens the stream, so that its next chunk starts at `offset`. It does nothing if the stream cannot be reopened. */
  async seek(offset: number): Promise<void> {
    if (!this.reopen) return;
    await this.chunks.return?.();
    [this.chunks, this.buffered, this.offset] = [this.reopen(offset)[Symbol.asyncIterator](), Buffer.alloc(0), offset];
  }
}
