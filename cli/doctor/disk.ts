import { statfs } from 'node:fs/promises'
import { isTooFull } from '../../db/disk.ts'
import { messageOf } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { type CheckFinding, failure, ok, skipped, warning } from './findings.ts'

const gibibyte = 2 ** 30

/** `home` is undefined if the data is in a database elsewhere. */
export async function checkDisk(home: string | undefined, reusableBytes = 0): Promise<CheckFinding> {
  if (!home) return skipped('The data is at DATABASE_URL, whose disk cannot be seen from here.')
  return statfs(home)
    .then(({ bavail, blocks, bsize }) => judgeDisk(home, bavail * bsize, blocks * bsize, reusableBytes))
    .catch((error) => skipped(`Cannot look at ${home}: ${messageOf(error)}.`))
}

export function judgeDisk(home: string, free: number, total: number, reusableBytes = 0): CheckFinding {
  if (total === 0) return skipped(`The file system of ${home} states no size.`)
  const message = `${formatBytes(free)} of ${formatBytes(total)} is free in ${home}.`
  const fix = 'Enlarge the volume, or free room on it. Never delete files under postgres/.'
  if (isTooFull(home, free, reusableBytes)) return failure(`${message} The server refuses to store more.`, fix)
  return free < Math.min(Math.max(gibibyte, total / 10), 10 * gibibyte) ? warning(message, fix) : ok(message)
}
