import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { securityHeaders } from './http/replies.ts'

/**
 * Answers with the npm package that this server runs from. It is packed at the first request, because a package
 * cannot hold a copy of itself, and an image or an installed package has no checkout.
 */
export function tarballOf(packageFolder: string): () => Promise<Response> {
  let packed: Promise<Buffer<ArrayBuffer>> | undefined
  return async () => {
    packed ??= pack(packageFolder).catch((error) => {
      packed = undefined
      throw error
    })
    const headers = { ...securityHeaders, 'content-type': 'application/gzip', 'cache-control': 'no-store' }
    return new Response(await packed, { headers })
  }
}

async function pack(cwd: string): Promise<Buffer<ArrayBuffer>> {
  const { create } = await import('tar/create')
  const { files } = JSON.parse(await readFile(join(cwd, 'package.json'), 'utf8'))
  // The archive has no owners or times, so that each server of one build sends the same bytes.
  const options = { cwd, prefix: 'package', gzip: true, portable: true, noMtime: true, strict: true }
  return buffer(create(options, ['package.json', 'LICENSE', ...files]))
}
