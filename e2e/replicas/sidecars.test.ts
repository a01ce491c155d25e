import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findPublicKey, hasSidecar } from '../../db/exporters/sidecar.ts'
import { sqlOn } from '../api/support/wires.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop } from '../support/processes.ts'

const running = ({ output }) => expect.poll(() => output.stdout).toContain('sidecar is running')

test('two sidecars that first start together make one key, and either can go on alone', async () => {
  const [DATABASE_URL, keyFile] = [await createDatabase(), join(tempFolder(), 'key.json')]
  const env = { DATABASE_URL, PLANHOUSE_SIDECAR_KEY_FILE: keyFile }
  const sidecars = [createLaptop(env), createLaptop(env)].map((machine) => machine.start('exporters', 'run'))
  await Promise.all(sidecars.map(running))
  const sql = sqlOn(DATABASE_URL)
  expect(await findPublicKey(sql)).toBe(JSON.parse(readFileSync(keyFile, 'utf8')).publicKey)
  await sidecars[0].stop()
  await expect.poll(() => hasSidecar(sql, new Date())).toBe(true)
  await sidecars[1].stop()
  expect(await hasSidecar(sql, new Date())).toBe(false)
})

test('of two sidecars that first start together and share no key, one refuses and names the file', async () => {
  const env = { DATABASE_URL: await createDatabase() }
  const sidecars = [createLaptop(env), createLaptop(env)].map((machine) => machine.start('exporters', 'run'))
  const refused = await Promise.race(sidecars.map((sidecar) => sidecar.done.then(() => sidecar)))
  expect(refused.output.stderr).toMatch(/sidecar-key.json .* the key that this database's sidecars share/)
  await running(sidecars.find((sidecar) => sidecar !== refused))
})
