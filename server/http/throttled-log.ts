import type { Log } from '../../db/connection.ts'

const quietMs = 10_000

/** Logs each warning at most once in ten seconds, so that callers cannot fill the disk through the log. */
export function throttled(log: Log, now: () => Date): Log {
  const lastLogged = new Map<string, number>()
  return {
    debug: (fields, message) => log.debug(fields, message),
    info: (fields, message) => log.info(fields, message),
    error: (fields, message) => log.error(fields, message),
    warn(fields, message) {
      const time = now().getTime()
      if (time - (lastLogged.get(message) ?? 0) < quietMs) return
      lastLogged.set(message, time)
      log.warn(fields, message)
    },
  }
}
