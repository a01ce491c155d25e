/** Milliseconds that `work` takes. */
export async function time(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** The results of `runs` calls, one after another. */
export async function repeat<T>(runs: number, work: (run: number) => Promise<T>): Promise<T[]> {
  const results: T[] = []
  for (let run = 0; run < runs; run++) results.push(await work(run))
  return results
}

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? Number.NaN
}

export function median(values: number[]): number {
  return percentile(values, 50)
}

export async function medianTime(runs: number, work: (run: number) => unknown): Promise<number> {
  return median(await repeat(runs, (run) => time(() => work(run))))
}
