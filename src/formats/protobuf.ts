/** Just enough of the wire format for a few CRI calls. */
export function protobufFields(message: Buffer, wanted: number): (Buffer | number)[] {
  const values: (Buffer | number)[] = [];
  let offset = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message[offset++] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  };
  const bytes = (length: number): Buffer => {
    offset += length;
    return message.subarray(offset - length, offset);
  };
  while (offset < message.length) {
    const tag = varint();
    const type = tag & 7;
    const value = type === 0 ? varint() : bytes(type === 2 ? varint() : type === 1 ? 8 : 4);
    if (tag >> 3 === wanted) values.push(value);
  }
  return values;
}

/** One length-delimited field. */
export function protobufField(number: number, value: Buffer): Buffer {
  const varint = (rest: number): number[] => (rest < 0x80 ? [rest] : [(rest & 0x7f) | 0x80, ...varint(rest >> 7)]);
  return Buffer.concat([Buffer.from([...varint((number << 3) | 2), ...varint(value.length)]), value]);
}
