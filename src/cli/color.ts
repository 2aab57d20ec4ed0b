export function wantsColor(stream: NodeJS.WriteStream): boolean {
  const forced = (process.env.FORCE_COLOR ?? '0') !== '0';
  return !process.env.NO_COLOR && (forced || (stream.isTTY && stream.hasColors()) === true);
}
