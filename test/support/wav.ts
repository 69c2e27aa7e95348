export function encodeUint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

export function encodeChunk(id, body, { size = body.length, padded = true } = {}) {
  return Buffer.concat([Buffer.from(id), encodeUint32(size), body, Buffer.alloc(padded ? body.length % 2 : 0)]);
}

export function encodeFmtChunk({ tag = 1, channels = 1, rate = 16_000, bits = 16, length = 16 } = {}) {
  const body = Buffer.alloc(length);
  body.writeUInt16LE(length === 40 ? 0xfffe : tag, 0);
  body.writeUInt16LE(channels, 2);
  body.writeUInt32LE(rate, 4);
  body.writeUInt32LE((rate * channels * bits) / 8, 8);
  body.writeUInt16LE((channels * bits) / 8, 12);
  body.writeUInt16LE(bits, 14);
  if (length > 16) body.writeUInt16LE(length - 18, 16);
  if (length === 40) body.writeUInt16LE(tag, 24);
  return encodeChunk('fmt ', body);
}

export function encodePcm(samples, { tag = 1, bits = 16 } = {}) {
  const width = bits / 8;
  const full = 2 ** (bits - 1);
  const bytes = Buffer.alloc(samples.length * width);
  samples.forEach((value, i) => {
    const integer = Math.max(-full, Math.min(full - 1, Math.round(value * full)));
    if (tag === 3) bytes[bits === 32 ? 'writeFloatLE' : 'writeDoubleLE'](value, i * width);
    else if (bits === 8) bytes[i] = integer + 128;
    else bytes.writeIntLE(integer, i * width, width);
  });
  return bytes;
}

export const encodeRiff = (...chunks) =>
  encodeChunk('RIFF', Buffer.concat([Buffer.from('WAVE'), ...chunks]), { padded: false });

export const encodeWav = (samples, format = {}) =>
  encodeRiff(encodeFmtChunk(format), encodeChunk('data', encodePcm(samples, format)));

export const interleave = (...channels) =>
  Float32Array.from({ length: channels.length * channels[0].length }, (_, i) =>
    channels[i % channels.length].at(Math.floor(i / channels.length)),
  );
