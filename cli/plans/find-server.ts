import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import * as v from 'valibot'
import { readConnection } from '../../client/connection.ts'
import { readState, writeState } from '../../client/state-file.ts'
import { Failure } from '../../protocol/errors.ts'
import { normalizeServerUrl } from '../../protocol/plans/link.ts'
import { findHome } from '../config/home.ts'
import { readJsonc } from '../config/jsonc.ts'
import { loadConfig } from '../config/load.ts'
import { isWildcard } from '../config/settings.ts'
import { findLocalServer } from '../serve/local-server.ts'
import { canAsk, confirm } from '../terminal.ts'

const TrustedServers = v.object({ servers: v.array(v.string()) })
const settingsIn = (folder: string): string => join(folder, '.wld', 'settings.json')

/** --server, else wld's setting in the file's project if one is given, else in the home, else connected, else local. */
export async function findServer(
  option: string | undefined,
  file?: string,
): Promise<{ server: string; isGuess?: boolean }> {
  if (option !== undefined) return { server: serverUrl(option, '--server') }
  const home = findHome(process.env).value
  const own = serverIn(settingsIn(homedir()))
  const connected = (await readConnection(home))?.server
  const local = await findLocalServer(home)
  // Some agents keep their Plans outside the project that they work in.
  const projectFile = file && (projectSettings(dirname(file)) ?? projectSettings(process.cwd()))
  const named = projectFile && serverIn(projectFile)
  if (named && ![own, connected, local].includes(named)) await requireTrust(named, projectFile, home)
  const server = named || own || connected
  return server ? { server } : { server: local ?? loadConfig(process.env).values.publicUrl, isGuess: true }
}

export function noServer(guess: string): Failure {
  return new Failure(
    'no_server',
    `No server is set, and none answers at ${guess}. Add --server URL, or start one with: planhouse serve`,
  )
}

/** It lets a laptop share from any network, and goes only to the server that issued it. */
export async function deviceTokenFor(server: string): Promise<string | undefined> {
  const connection = await readConnection(findHome(process.env).value)
  return connection?.server === server ? connection.token : undefined
}

export function serverUrl(text: string, source: string): string {
  const normalized = normalizeServerUrl(text.trim())
  if (!normalized) {
    throw new Failure(
      'bad_server',
      `${source} must be a URL such as https://plans.example.com, with no query, fragment or password.`,
    )
  }
  // A wildcard address is where a server listens, not a link that anyone can open.
  const { hostname } = new URL(normalized)
  return isWildcard(hostname) ? normalized.replace(hostname, 'localhost') : normalized
}

function serverIn(path: string): string | undefined {
  const value = readJsonc(path)?.planServerUrl
  return value ? serverUrl(String(value), `planServerUrl in ${path}`) : undefined
}

/** The nearest settings file above a folder, short of the home's own and not past the top of a repository. */
function projectSettings(folder: string): string | undefined {
  if (existsSync(homedir()) && folder === realpathSync(homedir())) return undefined
  if (existsSync(settingsIn(folder))) return settingsIn(folder)
  return existsSync(join(folder, '.git')) || dirname(folder) === folder ? undefined : projectSettings(dirname(folder))
}

/** A server also serves the script that sees the key, and a cloned repository can name any server. */
async function requireTrust(server: string, projectFile: string, home: string): Promise<void> {
  const path = join(home, 'trusted-servers.json')
  const { servers = [] } = (await readState(path, TrustedServers)) ?? {}
  if (servers.includes(server)) return
  const warning = `Only ${projectFile} names ${server}. Whoever runs it could read the Plan once a link is opened.`
  if (!canAsk()) throw new Failure('untrusted_server', `${warning} If you trust it, add: --server ${server}`)
  await confirm(`${warning}\nShare with this server, now and in future?`)
  await writeState(path, { servers: [...servers, server] })
}
