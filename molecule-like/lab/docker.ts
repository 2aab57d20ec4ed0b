// The Docker engine that with-docker.ts provides.
import { createReadStream } from 'node:fs';
import { finished } from 'node:stream/promises';
import { type ContainerRuntimeClient, getContainerRuntimeClient } from 'testcontainers';

export interface Image {
  name: string;
  tarball: string;
}

/** Containers that start together share one import. */
const imports = new Map<string, Promise<void>>();

export async function engine(): Promise<ContainerRuntimeClient['container']['dockerode']> {
  return (await getContainerRuntimeClient()).container.dockerode;
}

/** The image's name, once the engine has it. */
export async function imported(image: Image): Promise<string> {
  if (!imports.has(image.name)) imports.set(image.name, importIfMissing(image));
  await imports.get(image.name);
  return image.name;
}

/** `docker import`, through the API: Debian 13 packages the engine without its client. */
async function importIfMissing({ name, tarball }: Image): Promise<void> {
  const docker = await engine();
  if ((await docker.listImages({ filters: { reference: [name] } })).length > 0) return;
  const [repo, tag] = name.split(':');
  await finished((await docker.importImage(createReadStream(tarball), { repo, tag })).resume());
}
