import { generateKeyPairSync } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import * as v from 'valibot'
import { createState, readState } from '../../client/state-file.ts'
import type { Sql } from '../../db/connection.ts'
import { findPublicKey, publishKey } from '../../db/exporters/sidecar.ts'
import { Failure } from '../../protocol/errors.ts'
import type { KeyPair } from '../../protocol/exporters/sealing.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import type { Config } from '../config/load.ts'
import { readServing } from '../serve/local-server.ts'

const Half = v.pipe(v.string(), v.regex(/^[\w-]{43}$/))
const KeyFile = v.object({ publicKey: Half, privateKey: Half })

export function keyPath({ home, values }: Config): string {
  return resolve(values.sidecarKeyFile ?? join(home.value, 'sidecar-key.json'))
}

/** Returns where to write a new key. It refuses on a server that is kept apart from the key, and then says `instead`. */
export async function newKeyPath(config: Config, instead: string): Promise<string> {
  const path = keyPath(config)
  const serving = await readServing(config.home.value)
  // The private PostgreSQL serves only its own home, so the sidecar is there too.
  const isKeptApart = serving?.hasSidecar === false && serving.hasDatabaseUrl
  if (!isKeptApart || config.values.sidecarKeyFile || existsSync(path)) return path
  throw new Failure(
    'wrong_key',
    `The server on ${config.home.value} runs with --no-exporters, so the sidecar's key does not belong there. ${instead} If the sidecar shares this home, set PLANHOUSE_SIDECAR_KEY_FILE=${shellWord(path)} for this command.`,
  )
}

export function newKeyPair(): KeyPair {
  const { x, d } = generateKeyPairSync('x25519').privateKey.export({ format: 'jwk' })
  return v.parse(KeyFile, { publicKey: x, privateKey: d })
}

export function readKeyFile(path: string): Promise<KeyPair | undefined> {
  return readState(path, KeyFile)
}

/** Loads the key that the database's credentials are sealed to. If the database has none yet, it publishes this one. */
export async function loadKey(sql: Sql, path: string): Promise<KeyPair> {
  const isFirst = !(await findPublicKey(sql))
  if (isFirst && !(await readKeyFile(path))) await createState(path, newKeyPair())
  const key = await readKeyFile(path)
  if (key && isFirst) await publishKey(sql, key.publicKey)
  if (key && key.publicKey === (await findPublicKey(sql))) return key
  throw wrongKey(path, key)
}

export function wrongKey(path: string, found: KeyPair | undefined): Failure {
  return new Failure(
    'wrong_key',
    `${path} ${found ? 'is not' : 'does not exist. It must be'} the key that this database's sidecars share, which no backup holds. Copy that file to where the sidecar runs. If it is lost, run "planhouse exporters rekey" there, then "planhouse destinations update NAME --ask-credentials" for each destination.`,
  )
}
