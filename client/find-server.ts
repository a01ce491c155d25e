import { join } from 'node:path'
import * as v from 'valibot'
import { findProjectSettings, planServerIn, settingsFileIn } from '../agents/wld/plan-server.ts'
import { Failure } from '../protocol/errors.ts'
import { isWildcard, normalizeServerUrl } from '../protocol/plans/link.ts'
import { readConnection } from './connection.ts'
import type { ClientContext } from './context.ts'
import { readState, writeState } from './state-file.ts'

export interface FoundServer {
  server: string
  /** Set if nothing names a server, so that this is only where a local one would be. */
  isGuess?: boolean
}

/** The project whose settings may name the server. */
export interface ServerProject {
  /** The folder of the file that is being shared. */
  folder: string
  /** Resolves if the user trusts a server that only this settings file names, and throws if not. */
  confirmServer(server: string, settingsFile: string): Promise<void>
}

const TrustedServers = v.object({ servers: v.array(v.string()) })

/** Takes the first of: `option`, wld's setting in the project, wld's setting in the home, the connected, the local. */
export async function findServer(
  context: ClientContext,
  option: string | undefined,
  project?: ServerProject,
): Promise<FoundServer> {
  if (option !== undefined) return { server: serverUrl(option, '--server') }
  const { home, wldHome, cwd } = context
  const own = serverIn(settingsFileIn(wldHome))
  const connected = (await readConnection(home))?.server
  const local = await context.localServer()
  // Some agents keep their Plans outside the project that they work in.
  const settingsFile = project && (findProjectSettings(project.folder, wldHome) ?? findProjectSettings(cwd, wldHome))
  const named = settingsFile && serverIn(settingsFile)
  // A server also serves the script that sees the key, and a cloned repository can name any server.
  if (named && ![own, connected, local].includes(named)) {
    const path = join(home, 'trusted-servers.json')
    const { servers = [] } = (await readState(path, TrustedServers)) ?? {}
    if (!servers.includes(named)) {
      await project.confirmServer(named, settingsFile)
      await writeState(path, { servers: [...servers, named] })
    }
  }
  const server = named || own || connected
  return server ? { server } : { server: local ?? (await context.defaultServer()), isGuess: true }
}

export function noServer(guess: string): Failure {
  return new Failure(
    'no_server',
    `No server is set, and none answers at ${guess}. Add --server URL, or start one with: planhouse serve`,
  )
}

/** Checks a server's URL. `source` names the option or setting that gave it. */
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

function serverIn(settingsFile: string): string | undefined {
  const value = planServerIn(settingsFile)
  return value && serverUrl(value, `planServerUrl in ${settingsFile}`)
}
