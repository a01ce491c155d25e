import { readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { hasCode } from '../../protocol/errors.ts'

export const pidFileIn = (data: string): string => join(data, 'postmaster.pid')

/** What PostgreSQL's pid file says. After a reboot, or from another container, that number may be anyone's. */
export function claimedPid(data: string): number | undefined {
  // A single-user PostgreSQL writes its pid with a minus.
  return unlessGone(() => Math.abs(Number.parseInt(readFileSync(pidFileIn(data), 'utf8'), 10)) || undefined)
}

/** Returns the claimed pid only if Linux's /proc shows that its process works in `data`. */
export function provenPid(data: string): number | undefined {
  const pid = claimedPid(data)
  return pid && unlessGone(() => realpathSync(`/proc/${pid}/cwd`) === realpathSync(data)) ? pid : undefined
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EACCES', 'ESRCH')) return undefined
    throw error
  }
}
