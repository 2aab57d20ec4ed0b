import { setFlagsFromString } from 'node:v8';

/**
 * Each host leaves garbage that has outlived the young generation, and V8 would let that grow to four times what is in
 * use. This is for a process of our own: the API leaves its caller's V8 alone.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
}
