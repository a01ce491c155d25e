import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect } from 'vitest'
import { atEnd } from './cleanup.ts'
import { bin } from './processes.ts'

/** Starts a command on a terminal, which util-linux's `script` provides. */
export function onTerminal({ cwd, env }, words) {
  const command = `stty cols 200 rows 50; exec "${process.execPath}" "${bin}" ${words}`
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd, env: { PATH: process.env.PATH, ...env } })
  atEnd(() => void child.kill())
  const chunks = []
  child.stdout.on('data', (chunk) => chunks.push(chunk))
  const shown = () => String(Buffer.concat(chunks))
  return {
    shown,
    done: once(child, 'close').then(([code]) => ({ code, shown: shown() })),
    /** Types once the text is on the screen. */
    async after(text, keys = '') {
      await expect.poll(shown).toMatch(text)
      child.stdin.write(keys)
    },
  }
}

/** Answers a command's one question, and gives its exit code. */
export async function answering(answer, machine, words) {
  const terminal = onTerminal(machine, words)
  await terminal.after('[y/N]', `${answer}\n`)
  return (await terminal.done).code
}
