import assert from 'node:assert/strict'
import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from '../../bench/support/cleanup.ts'
import { OldDatabase } from '../../e2e/import/old-database.ts'
import { Container, podman } from './podman.ts'
import { createSite, serve, stopCleanly, urlOf } from './site.ts'
import { eventually, passed } from './steps.ts'

/** Checks the image on the volume of RunWield's Plan Server. */
export async function checkMoveIn(image: string): Promise<void> {
  const site = await createSite()
  const old = new OldDatabase(join(tempFolder(), 'runwield-shared-spaces.sqlite'))
  const { id, reviewer, payloadCiphertext } = old.share()
  chmodSync(old.close(), 0o644)
  const holder = await Container.start('holder', '-v', `${site.volume}:/data`, '--entrypoint=sleep', image, 'infinity')
  await podman('cp', old.path, `${holder.name}:/data/`)

  const read = (): Promise<Response> =>
    fetch(`${urlOf(site.port)}/api/spaces/${id}/revisions/1`, { headers: { authorization: `Bearer ${reviewer}` } })
  const firstAnswer = eventually(async () => {
    const response = await read()
    assert.notEqual(response.status, 503)
    return response.text()
  }, 10)
  const [server, body] = await Promise.all([serve(image, site), firstAnswer])
  assert.ok(body.includes(payloadCiphertext), body)
  passed("the old server's database is imported, and an old link meets no 404 meanwhile")

  await stopCleanly(server)
  await serve(image, site)
  assert.equal((await read()).status, 200)
  passed('the next start serves it too')
}
