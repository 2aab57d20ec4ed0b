import { nodeImage } from './node-image.ts';

/** Builds the image before any scenario's clock starts. */
export async function setup(): Promise<void> {
  await nodeImage();
}
