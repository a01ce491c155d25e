// Runs the bin as a child process, for the demo, the tests and the bench.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { Failure } from '../protocol/errors.ts'

export interface LaunchOptions {
  /** The child gets these variables and PATH, and none of the user's others. */
  env?: Record<string, string | undefined> | undefined
  cwd?: string | undefined
}

export interface Exited {
  code: number | null
  stdout: string
  stderr: string
}

export interface Launched {
  child: ChildProcessWithoutNullStreams
  /** What it has printed so far. */
  output: { stdout: string; stderr: string }
  done: Promise<Exited>
  stop(signal?: NodeJS.Signals): Promise<Exited>
}

export function launch(bin: string, args: string[], { env, cwd }: LaunchOptions = {}): Launched {
  const child = spawn(process.execPath, [bin, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    // A server or a sidecar stops when this channel closes, so none outlives a parent that was killed.
    stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
  }) as ChildProcessWithoutNullStreams
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => {
      output[name] += text
    })
  }
  const done = once(child, 'close').then(([code]) => ({ ...output, code }))
  return {
    child,
    output,
    done,
    stop(signal = 'SIGTERM') {
      child.kill(signal)
      return done
    },
  }
}

/** Resolves to what the command printed, and rejects if it fails. */
export async function outputOf({ done }: Launched): Promise<string> {
  const ended = await done
  if (ended.code !== 0) throw failureOf(ended)
  return ended.stdout
}

/** Resolves once `planhouse serve` takes requests, and rejects if it ends first. */
export function whenServing({ child, output, done }: Launched): Promise<void> {
  return new Promise((resolve, reject) => {
    const look = (): void => {
      if (!output.stdout.includes('is serving at')) return
      child.stdout.off('data', look)
      resolve()
    }
    child.stdout.on('data', look)
    done.then((ended) => reject(failureOf(ended)), reject)
  })
}

function failureOf({ code, stdout, stderr }: Exited): Failure {
  const message = stderr.replace(/^planhouse: /m, '').trim() || `planhouse ended with code ${code}. ${stdout}`
  return new Failure('command_failed', message)
}
