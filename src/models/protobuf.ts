import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

// Just enough of the wire format to edit a message and keep the fields that are not understood.

/** A protobuf field. `bytes` has no length prefix. */
export interface Field {
  number: number;
  wireType: WireType;
  bytes: Uint8Array;
}

const [textEncoder, textDecoder] = [new TextEncoder(), new TextDecoder()];
const headerWriter = new BinaryWriter();

export const selectFields = (fields: Field[], number: number): Field[] =>
  fields.filter((field) => field.number === number);

export const decodeText = ({ bytes }: Field): string => textDecoder.decode(bytes);

export function createField(number: number, value: Uint8Array | string | number): Field {
  if (typeof value === 'number')
    return { number, wireType: WireType.Varint, bytes: headerWriter.uint32(value).finish() };
  return {
    number,
    wireType: WireType.LengthDelimited,
    bytes: typeof value === 'string' ? textEncoder.encode(value) : value,
  };
}

/** Reads a packed repeated field of unsigned integers. */
export function decodeIntegers({ bytes }: Field): number[] {
  const integers: number[] = [];
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len;) integers.push(reader.uint32());
  return integers;
}

export function decodeFields(message: Uint8Array): Field[] {
  const fields: Field[] = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len;) {
    const [number, wireType] = reader.tag();
    const bytes = wireType === WireType.LengthDelimited ? reader.bytes() : reader.skip(wireType);
    fields.push({ number, wireType, bytes });
  }
  return fields;
}

/** Only tags and lengths go through the writer, whose buffer would be copied each time that it grows. */
export function encodeFields(fields: Field[]): Uint8Array {
  const headers = fields.map(({ number, wireType, bytes }) => {
    headerWriter.tag(number, wireType);
    return (wireType === WireType.LengthDelimited ? headerWriter.uint32(bytes.length) : headerWriter).finish();
  });
  const message = new Uint8Array(fields.reduce((total, { bytes }, i) => total + headers[i].length + bytes.length, 0));
  let offset = 0;
  fields.forEach(({ bytes }, index) => {
    message.set(headers[index], offset);
    message.set(bytes, (offset += headers[index].length));
    offset += bytes.length;
  });
  return message;
}
