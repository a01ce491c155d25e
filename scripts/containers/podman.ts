import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { buffer, text } from 'node:stream/consumers'
import { atEnd } from '../../bench/support/cleanup.ts'

interface RunOptions {
  input?: string | Buffer
  cwd?: string
  env?: NodeJS.ProcessEnv
}

export interface Ended {
  code: number | null
  stdout: Buffer
  /** Its stdout, followed by its stderr. */
  output: string
}

export async function attempt(program: string, args: string[], { input, ...options }: RunOptions = {}): Promise<Ended> {
  const child = spawn(program, args, { ...options, timeout: 20 * 60_000 })
  // A program may end without reading its input.
  child.stdin.on('error', () => {}).end(input)
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), buffer(child.stdout), text(child.stderr)])
  return { code, stdout, output: `${stdout}${stderr}` }
}

/** Returns its stdout, and rejects if it fails. */
export async function run(program: string, args: string[], options?: RunOptions): Promise<Buffer> {
  const { code, stdout, output } = await attempt(program, args, options)
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${output}`)
  return stdout
}

export const podman = async (...args: string[]): Promise<string> => String(await run('podman', args)).trim()

/** Names are unique, so that no real deployment on this machine is touched. */
export const uniqueName = (kind: string): string => `planhouse-check-${kind}-${randomBytes(3).toString('hex')}`

/** Returns the name of a new volume or network, which is removed after the check. */
export async function create(kind: 'volume' | 'network'): Promise<string> {
  const name = uniqueName(kind)
  await podman(kind, 'create', name)
  atEnd(() => podman(kind, 'rm', '--force', name))
  return name
}

/** The flags with which the docs confine the image. */
export const confined = ['--read-only', '--cap-drop', 'all', '--security-opt', 'no-new-privileges']

export class Container {
  readonly name: string

  constructor(name: string) {
    this.name = name
  }

  /** `args` are those of `podman run`. It is removed after the check. */
  static async start(kind: string, ...args: string[]): Promise<Container> {
    const container = new Container(uniqueName(kind))
    atEnd(() => container.remove())
    await podman('run', '--detach', '--name', container.name, ...args)
    return container
  }

  exec(...command: string[]): Promise<string> {
    return podman('exec', this.name, ...command)
  }

  async planhouse<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.exec('planhouse', ...args, '--json'))
  }

  inspect(template: string): Promise<string> {
    return podman('inspect', '--format', template, this.name)
  }

  async logs(): Promise<string> {
    return (await attempt('podman', ['logs', this.name])).output
  }

  async remove(): Promise<void> {
    await podman('rm', '--force', '--time', '0', '--ignore', '--volumes', this.name)
  }
}
