import { stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ping, type Sql } from '../db/connection.ts'
import { isInImage } from './config/home.ts'

const pulseMs = 10_000

// The file is not in the home, because other containers may share that.
const pulseFile = (): string => join(tmpdir(), 'planhouse-sidecar-pulse')

/**
 * A sidecar with a container to itself has no port for the image's health check to ask. So it touches a file
 * whenever its database answers.
 */
export function keepPulse(sql: Sql): void {
  if (!isInImage(process.env)) return
  // A failure needs no handling: the file's time stops moving, and the health check sees that.
  const beat = (): Promise<void> =>
    ping(sql)
      .then(() => writeFile(pulseFile(), ''))
      .catch(() => {})
  void beat()
  setInterval(beat, pulseMs).unref()
}

/** Returns undefined unless this is a sidecar's own container. */
export async function hasPulse(): Promise<boolean | undefined> {
  const file = isInImage(process.env) ? await stat(pulseFile()).catch(() => undefined) : undefined
  return file && Date.now() - file.mtimeMs < 3 * pulseMs
}
