import { mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { atEnd } from './cleanup.ts'

export interface MemoryCap {
  /** Each process that `start` launches is under the cap from birth, as in a container, where Node sizes its heap by it. */
  launching<T>(start: () => Promise<T>): Promise<T>
  /** What the processes hold now. It leaves out cached files, which the kernel gives up when it needs room. */
  megabytes(): number
  /** How many processes the kernel has killed for lack of memory. */
  kills(): number
}

const versions = [
  {
    root: '/sys/fs/cgroup/memory',
    own: /^\d+:memory:(.*)/m,
    limit: 'memory.limit_in_bytes',
    events: 'memory.oom_control',
    held: 'rss',
  },
  { root: '/sys/fs/cgroup', own: /^0::(.*)/m, limit: 'memory.max', events: 'memory.events', held: 'anon' },
]

/**
 * Makes a Linux cgroup inside this process's own, so that every limit on the bench still holds. It throws where this
 * user may make none with a memory limit.
 */
export function capMemory(megabytes: number): MemoryCap {
  const memberships = readFileSync('/proc/self/cgroup', 'utf8')
  const version = versions.find(({ own }) => own.test(memberships))
  if (!version) throw new Error('This process is in no cgroup')
  const folder = join(version.root, version.own.exec(memberships)?.[1] ?? '', `planhouse-bench-${process.pid}`)
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8')
  const field = (file: string, name: string): number => Number(new RegExp(`^${name} (\\d+)`, 'm').exec(read(file))?.[1])
  mkdirSync(folder)
  atEnd(async () => {
    // PostgreSQL can end a moment after its server.
    for (let tries = 0; tries < 100 && read('cgroup.procs'); tries++) await sleep(100)
    rmdirSync(folder)
  })
  writeFileSync(join(folder, version.limit), String(megabytes * 1e6))
  const moveTo = (cgroup: string): void => writeFileSync(join(cgroup, 'cgroup.procs'), String(process.pid))
  return {
    launching(start) {
      moveTo(folder)
      return start().finally(() => moveTo(dirname(folder)))
    },
    megabytes: () => (field('memory.stat', version.held) + field('memory.stat', 'shmem')) / 1e6,
    kills: () => field(version.events, 'oom_kill'),
  }
}
