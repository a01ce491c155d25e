import { createCipher } from '../../protocol/encryption.ts'
import { SpaceClient } from '../../protocol/plans/client.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { openManifest, unpackItems } from '../../protocol/session/wire.ts'
import { author } from '../cli/people.ts'
import { exampleText, noise } from './planted.ts'

/** A laptop with out.json in its working folder. */
export function sharer(document = exampleText, env = {}) {
  const laptop = author(undefined, env)
  laptop.write('out.json', typeof document === 'string' ? document : JSON.stringify(document, null, 2))
  const shareArgs = (server, ...rest) => ['session', 'share', 'out.json', '--server', server.url, '--yes', ...rest]
  return { ...laptop, shareArgs, share: (...args) => laptop.json(...shareArgs(...args)) }
}

/** The example with one more message, which does not compress. */
export function largeExample(length) {
  const document = JSON.parse(exampleText)
  const content = noise('large', length).replace(/.{15}/g, '$& ')
  document.segments.at(-1).entries.push({ type: 'message', message: { role: 'user', content } })
  return document
}

/** Reads a link as the viewer does. */
export async function openSession(url) {
  const link = parseLink(url)
  const [client, cipher] = [new SpaceClient(fetch, link), await createCipher(link.key)]
  const manifest = await openManifest(cipher, (await client.latestRevision()).payloadCiphertext)
  const items = []
  const fetchRevision = async (number) => (await client.revision(number)).payloadCiphertext
  for await (const batch of unpackItems(manifest, fetchRevision)) items.push(...batch)
  return { header: manifest.header, items, client, cipher }
}
