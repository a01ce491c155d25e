import { stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ping, type Sql } from '../db/connection.ts'
import { isInImage } from './config/home.ts'

const pulseMs = 10_000

// Not in the home, which other containers may share.
const pulseFile = (): string => join(tmpdir(), 'planhouse-sidecar-pulse')

/**
 * A sidecar with a container to itself has no port for the image's health check to ask. So it touches a file
 * whenever its database answers.
 */
export function keepPulse(sql: Sql): void {
  if (!isInImage(process.env)) return
  // A failure shows as a pulse that has stopped.
  const beat = (): Promise<void> =>
    ping(sql)
      .then(() => writeFile(pulseFile(), ''))
      .catch(() => {})
  void beat()
  setInterval(beat, pulseMs).unref()
}

/** Undefined unless this is the container of a sidecar. */
export async function hasPulse(): Promise<boolean | undefined> {
  const file = isInImage(process.env) ? await stat(pulseFile()).catch(() => undefined) : undefined
  return file && Date.now() - file.mtimeMs < 3 * pulseMs
}
