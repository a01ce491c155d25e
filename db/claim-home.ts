import { mkdirSync } from 'node:fs'
import { Failure, hasCode } from '../protocol/errors.ts'
import { lock } from './embedded/locks.ts'
import { socketFolder } from './embedded/sockets.ts'

/**
 * Refuses a second `serve` on one home, because commands find their server by a file in it. Returns how to give the
 * home up again.
 */
export async function claimHome(home: string): Promise<() => void> {
  let sockets: ReturnType<typeof socketFolder> | undefined
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 })
    sockets = socketFolder(home)
    const unlock = await lock(sockets.path, 'serve', AbortSignal.timeout(500))
    return () => {
      unlock()
      sockets?.release()
    }
  } catch (error) {
    sockets?.release()
    // With DATABASE_URL a server may have no home that it can write to, and then there is nothing to share.
    if (!hasCode(error, 'ABORT_ERR')) return () => {}
    throw new Failure(
      'home_in_use',
      `Another Planhouse is serving from ${home}. Stop it, or set PLANHOUSE_HOME to another folder.`,
    )
  }
}
