import { setTimeout as sleep } from 'node:timers/promises'

/** Says what has just been shown. */
export function passed(fact: string): void {
  console.log(`  ok    ${fact}`)
}

export function skipped(reason: string): void {
  console.log(`  SKIP  ${reason}`)
}

/** Repeats `check` until it no longer throws. */
export async function eventually<T>(check: () => Promise<T>, pauseMs = 500): Promise<T> {
  for (const deadline = Date.now() + 120_000; ; await sleep(pauseMs)) {
    try {
      return await check()
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
  }
}

export async function secondsFor(work: () => Promise<unknown>): Promise<string> {
  const start = performance.now()
  await work()
  return `${((performance.now() - start) / 1000).toFixed(1)} s`
}
