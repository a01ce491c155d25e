// Fetches a package with the machine's own npm and git, and so with their registries, proxies and logins.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { readFile, realpath, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Failure, hasCode } from '../../protocol/errors.ts'

export interface Fetched {
  /** The source as it is shown to the owner, without any login. */
  source: string
  root: string
  /** This folder holds the package and its dependencies. Nothing outside it may be imported. */
  boundary: string
}

/** `scratch` is an empty folder, by its real path. */
export async function fetchPackage(source: string, scratch: string): Promise<Fetched> {
  if (source.startsWith('npm:')) return { source, root: await fromNpm(source.slice(4), scratch), boundary: scratch }
  if (/^(?:git:|(?:https?|ssh|file):\/\/)/.test(source)) {
    await fromGit(parseGitSource(source), scratch)
    return { source: source.replace(/(https?:\/\/)[^/]*@/, '$1'), root: scratch, boundary: scratch }
  }
  const root = await realpath(source).catch(() => {
    throw new Failure('bad_source', `There is no folder ${source}. A source is a folder, npm:NAME or git:URL.`)
  })
  return { source: root, root, boundary: root }
}

// npm runs the `prepare` script of a dependency from git or from a folder even with --ignore-scripts. So its shell for
// scripts is one that does nothing.
const withoutScripts = [
  '--ignore-scripts',
  '--script-shell=true',
  '--omit=dev',
  '--no-audit',
  '--no-fund',
  '--no-bin-links',
]

async function fromNpm(spec: string, scratch: string): Promise<string> {
  const name = /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@[\w.^~<>=*+ -]+)?$/.exec(spec)?.[1]
  if (!name) throw new Failure('bad_source', 'An npm source is npm:NAME or npm:NAME@VERSION.')
  await writeFile(join(scratch, 'package.json'), '{}')
  await run('npm', ['install', ...withoutScripts, '--', spec], scratch)
  return join(scratch, 'node_modules', name)
}

export function parseGitSource(source: string): { url: string; ref: string } {
  const rest = source.replace(/^git:(?!\/\/)/, '')
  const [, host, path, ref = 'HEAD'] =
    /^(\w+:\/\/[^/]*\/|\w[\w.-]*@[\w.-]+:|\w[\w.:-]*\/)([^@]+)(?:@(\w.*))?$/.exec(rest) ?? []
  if (!host) throw new Failure('bad_source', 'A git source is git:HOST/OWNER/REPO or git:URL, with an optional @REF.')
  return { url: `${/:\/\/|@/.test(host) ? '' : 'https://'}${host}${path}`, ref }
}

async function fromGit({ url, ref }: { url: string; ref: string }, scratch: string): Promise<void> {
  await run('git', ['clone', '--quiet', '--', url, '.'], scratch)
  if (ref !== 'HEAD') await run('git', ['checkout', '--quiet', ref, '--'], scratch)
  const manifest = join(scratch, 'package.json')
  if (!existsSync(manifest) || !/"(?:optionalD|peerD|d)ependencies"/.test(await readFile(manifest, 'utf8'))) return
  // The repository's own settings could name a program to run, or put a variable of ours in a registry's URL.
  await rm(join(scratch, '.npmrc'), { force: true })
  await run('npm', ['install', ...withoutScripts, '--no-save', '--workspaces=false'], scratch)
}

async function run(program: string, args: string[], cwd: string): Promise<void> {
  // npm starts another npm inside a dependency from git. Only the environment outranks the .npmrc that it finds there.
  const env = { ...process.env, npm_config_git: 'git' }
  await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 }).catch((error) => {
    const cause = hasCode(error, 'ENOENT')
      ? 'It is not installed, and the Planhouse image has no git. Fetch the package elsewhere, install its dependencies, and give its folder ("podman cp" puts it in a container).'
      : String(error.stderr).trim().split('\n').slice(0, 6).join('\n')
    throw new Failure('bad_source', `${program} could not fetch the package. ${cause}`)
  })
}
